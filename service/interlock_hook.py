"""`interlock-hook AGENT`: forward an agent's event to Interlock, and answer as the server says.

This runs before every shell command, so an ordinary run imports only what is built into the interpreter,
and leaves the event's JSON to the server. The reply is lines of `WORD TEXT`:

    link TEXT       note this for `interlock mcp` (see `interlock_link`)
    wait SECONDS    a human has been asked: hold on for this long, through cuts and restarts
    show TEXT       print this line at once
    out TEXT        a line for standard output
    err TEXT        a line for standard error
    fail TEXT       there is no decision, for this reason
    busy TEXT       the same, but a run that is holding on should ask again
    exit RUN STATUS the end; RUN repeats this run's random id

INVARIANT: nothing but a whole reply to this very run lets a shell command through.
"""

import _signal  # type: ignore[import-not-found]  # typeshed has stubs only for its slow wrapper
import _socket
import posix
import sys
import time

CONTENT_TYPE = "application/x-interlock-hook"
DEFAULT_ADDRESS = "127.0.0.1:7412"
MAX_EVENT_BYTES = 8 << 20
AGENT_TIMEOUTS = {"claude": 600, "codex": 600, "gemini": 60, "copilot": 30, "cursor": 30}
"""Seconds after which each agent, by default, gives up on a hook and goes on. Cursor's is a low guess."""
MARGIN = 5
"""Seconds by which a wait stops short of the agent's timeout."""
USAGE = """\
usage: interlock-hook claude|codex|gemini|copilot|cursor [--wait SECONDS] [--http ADDRESS]
                      [--entry NAME] [--start STATE_DIR] < EVENT
`interlock install AGENT` sets it up."""

_BLOCK = 2
"""With a reason on standard error, this status stops the command in every agent."""
_FIRST_REPLY = 20
"""Seconds. It is less than the shortest of the agents' own timeouts, which would let the command run."""
_SILENCE = 25
_GRACE = 2
_PAUSE = 0.2
_GATES = ("pretooluse", "beforetool", "beforeshellexecution")
_SHELLS = ("bash", "shell", "powershell", "run_shell_command", "shell_command", "exec_command", "local_shell")
_STOPPING = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGXCPU", "SIGALRM")


class HookError(Exception):
    """There is no decision. The message says why."""


def guards(event: object) -> bool:
    """Whether an event is, or for all one can tell may be, about to run a shell command."""
    if not isinstance(event, dict):
        return True
    name, tool = event.get("hook_event_name"), event.get("tool_name", event.get("toolName"))
    if name and isinstance(name, str):
        if name.lower() not in _GATES:
            return False
    elif "sessionId" in event and event.keys() & {"source", "prompt", "transformedPrompt", "toolResult"}:
        return False  # Copilot does not name its events.
    if tool == "Monitor":  # Claude Code's, which watches either a command or a socket.
        return not isinstance(event.get("tool_input"), dict) or "command" in event["tool_input"]
    return not (tool and isinstance(tool, str)) or tool.lower() in _SHELLS


class _Run:
    def __init__(self, arguments: list[str]) -> None:
        self._options = dict(zip(arguments[1::2], arguments[2::2], strict=False))
        known = self._options.keys() <= {"--wait", "--http", "--entry", "--start"}
        if not (known and len(arguments) % 2 and arguments[0].isalpha()):
            raise HookError(USAGE)
        self._agent = arguments[0]
        self._address = self._options.get("--http") or _setting("HTTP") or DEFAULT_ADDRESS
        self._id = posix.urandom(12).hex()
        self._began = time.monotonic()
        self._is_held = False

    def decide(self, event: bytes) -> tuple[int, bytes, bytes]:
        """The exit status, standard output and standard error."""
        while True:
            try:
                return self._ask(event)
            except OSError as error:
                is_absent = isinstance(error, ConnectionRefusedError | FileNotFoundError)
                if self._is_held:
                    time.sleep(_PAUSE)
                elif is_absent and "--start" in self._options:
                    _start_server(self._options.pop("--start"))
                else:
                    raise HookError(
                        f"cannot reach the server at {self._address} ({error.strerror or error}). Ask the"
                        " user to start it with `interlock serve --detach`, or to run `interlock doctor`"
                    ) from None

    def _ask(self, event: bytes) -> tuple[int, bytes, bytes]:
        connection = _connect(self._address)
        try:
            try:  # noqa: SIM105 (contextlib is slow to import)
                connection.sendall(self._head(len(event)) + event)
            except ConnectionError:
                pass  # It may have refused early, and said why.
            reply = _Lines(connection)
            status, headers = reply.next(), list(iter(reply.next, b""))
            if f"content-type: {CONTENT_TYPE}".encode() not in map(bytes.lower, headers):
                raise ConnectionError(f"the reply, {status[:80].decode('latin-1')!r}, is not Interlock's")
            return self._follow(reply)
        finally:
            connection.close()

    def _head(self, length: int) -> bytes:
        token = _setting("AGENT_TOKEN")
        lines = (
            f"POST /hook/{self._agent} HTTP/1.0",
            f"Host: {'localhost' if self._address.startswith('unix:') else self._address}",
            f"Content-Type: {CONTENT_TYPE}",
            f"Content-Length: {length}",
            f"Interlock-Run: {self._id}",
            f"Interlock-Entry: {self._options.get('--entry', '')}",
            f"Interlock-Wait: {self._options.get('--wait', '')}",
            f"Interlock-Waited: {time.monotonic() - self._began:.3f}",
            *([f"Authorization: Bearer {token}"] if token else []),
        )
        if not all(line.isascii() and line.isprintable() for line in lines):
            raise HookError("the hook's arguments, address and token must be printable ASCII")
        return "\r\n".join((*lines, "", "")).encode()

    def _follow(self, reply: "_Lines") -> tuple[int, bytes, bytes]:
        printed = {b"out": b"", b"err": b""}
        while True:
            word, _, text = reply.next().partition(b" ")
            if word == b"exit" and text in (f"{self._id} 0".encode(), f"{self._id} {_BLOCK}".encode()):
                return int(text[-1:]), printed[b"out"], printed[b"err"]
            if word in printed:
                printed[word] += text + b"\n"
            elif word == b"link":
                from interlock_link import note

                note(text)
            elif word == b"wait":
                self._is_held = True
                _signal.setitimer(_signal.ITIMER_REAL, float(text) + _GRACE)
            elif word == b"show":
                _write(1, text + b"\n")
            elif word == b"busy" and self._is_held:
                raise ConnectionError
            else:
                is_reason = word in (b"fail", b"busy")
                raise HookError(text.decode() if is_reason else "the server's reply makes no sense")


class _Lines:
    def __init__(self, connection: _socket.socket) -> None:
        self._connection = connection
        self._buffer = b""

    def next(self) -> bytes:
        while b"\n" not in self._buffer:
            more = self._connection.recv(1 << 16)
            if not more or len(self._buffer) > MAX_EVENT_BYTES * 2:
                raise ConnectionError("the reply was cut short")
            self._buffer += more
        line, _, self._buffer = self._buffer.partition(b"\n")
        return line.removesuffix(b"\r")


def _setting(name: str) -> str:
    return posix.environ.get(b"INTERLOCK_" + name.encode(), b"").decode(errors="surrogateescape").strip()


def _connect(address: str) -> _socket.socket:
    host, _, port = address.rpartition(":")
    host = host.strip("[]")
    places: list[tuple[int, object]]
    if address.startswith("unix:"):
        host, places = "localhost", [(_socket.AF_UNIX, address[5:].removeprefix("//"))]
    elif host and "/" not in host and port.isdecimal() and 0 < int(port) < 65_536:
        found = _socket.getaddrinfo(host.encode(), int(port), 0, _socket.SOCK_STREAM)
        places = [(family, place) for family, _, _, _, place in found]
    else:
        raise HookError(f"INTERLOCK_HTTP must be HOST:PORT or unix:PATH, not `{address}`")
    while True:
        family, place = places.pop(0)
        connection = _socket.socket(family)
        connection.settimeout(_SILENCE)
        try:
            connection.connect(place)  # type: ignore[arg-type]  # each family has its own kind of place
        except OSError:
            connection.close()
            if not places:
                raise
        else:
            return _secured(connection, host)


def _secured(connection: _socket.socket, host: str) -> _socket.socket:
    switch = _setting("TLS").lower()
    authority, certificate, key = map(_setting, ("TLS_CA", "TLS_CLIENT_CERT", "TLS_CLIENT_KEY"))
    if switch not in ("", "0", "1", "false", "true"):
        raise HookError(f"INTERLOCK_TLS must be 1 or 0, not `{switch}`")
    if not (switch in ("1", "true") or authority or certificate or key):
        return connection
    if bool(certificate) != bool(key):
        raise HookError("set both INTERLOCK_TLS_CLIENT_CERT and INTERLOCK_TLS_CLIENT_KEY, or neither")
    import socket
    import ssl

    try:
        context = ssl.create_default_context(cafile=authority or None)
        if certificate:
            context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise HookError(f"cannot use the TLS files: {error}") from None
    plain = socket.socket(fileno=connection.detach())
    plain.settimeout(_SILENCE)
    return context.wrap_socket(plain, server_hostname=host)


def _start_server(state_dir: str) -> None:
    import subprocess

    command = [sys.executable, "-P", "-m", "interlock.cli.daemon", "resume", state_dir]
    started = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if started.returncode:
        raise HookError(started.stderr.strip())


def _read_event() -> bytes:
    if posix.isatty(0):
        raise HookError(USAGE)
    event = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    if len(event) > MAX_EVENT_BYTES:
        raise HookError(f"the event is over {MAX_EVENT_BYTES >> 20} MiB")
    return event


def _on_signal(number: int, _: object) -> None:
    _deafen()
    if number == _signal.SIGALRM:
        raise HookError("no decision came in time. Ask the user to run `interlock doctor`")
    raise HookError(f"the hook was stopped by signal {number}")


def _deafen() -> None:
    _signal.pthread_sigmask(_signal.SIG_BLOCK, [getattr(_signal, name) for name in _STOPPING])


def _without_decision(event: bytes, error: BaseException) -> tuple[int, bytes, bytes]:
    """Stop a shell command, but never the user's prompt or another tool."""
    import json

    reason = str(error) if isinstance(error, HookError) else f"the hook failed with {error!r}"
    try:
        is_guarded = guards(json.loads(event))
    except Exception:
        is_guarded = True
    lead = "Interlock gave no decision, so the command is blocked" if is_guarded else "Interlock"
    message, out = f"{lead}: {reason}\n", ""
    if is_guarded and sys.argv[1:2] == ["copilot"]:  # It shows the model no standard error.
        out = json.dumps({"permissionDecision": "deny", "permissionDecisionReason": message}) + "\n"
    return _BLOCK * is_guarded, out.encode(), message.encode(errors="replace")


def _write(descriptor: int, data: bytes) -> None:
    while data:
        data = data[posix.write(descriptor, data) :]


def main() -> None:
    status, event = _BLOCK, b""
    try:
        try:
            for name in _STOPPING:
                _signal.signal(getattr(_signal, name), _on_signal)
            _signal.alarm(_FIRST_REPLY)
            if sys.argv[1:] in (["-h"], ["--help"]):
                answer = 0, f"{USAGE}\n".encode(), b""
            else:
                event = _read_event()
                answer = _Run(sys.argv[1:]).decide(event)
            _deafen()
        except BaseException as error:
            _deafen()
            answer = _without_decision(event, error)
        _write(1, answer[1])
        _write(2, answer[2])
        status = answer[0]
    except BaseException:
        _write(2, b"Interlock's hook could not answer, so the command is blocked.\n")
    finally:
        posix._exit(status)  # The interpreter's own shutdown would take a tenth of the run.


if __name__ == "__main__":
    main()
