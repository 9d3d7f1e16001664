"""`interlock-hook AGENT`: forward an agent's event to Interlock, and answer as the server says.

This runs before every tool call, so it is one module, imports on an ordinary run only what comes compiled
with the interpreter, and leaves the event's JSON to the server. The reply is lines of `WORD TEXT`:

    link TEXT       note this for `interlock mcp` (see `interlock_link`)
    wait SECONDS    a human has been asked: hold on for this long, through cuts and restarts
    show TEXT       print this line at once
    out TEXT        a line for standard output
    err TEXT        a line for standard error
    disk TEXT       do this on the disk, which the server cannot see, and ask again with the result
    fail TEXT       there is no decision, for this reason
    busy TEXT       the same, but asking again may help
    exit RUN STATUS the end; RUN repeats this run's random id

INVARIANT: nothing but a whole reply to this very run lets a call through.
"""

import _signal  # type: ignore[import-not-found]  # typeshed has stubs only for its slow wrapper
import _socket
import posix
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from interlock.agents.disk_work import DiskWorker

CONTENT_TYPE = "application/x-interlock-hook"
PROTOCOL_HEADER = ("Interlock-Protocol", "2")
"""A server that does not send this is older than the hook."""
DEFAULT_ADDRESS = "127.0.0.1:7412"
DEFAULT_STATE_DIR = "default"
"""For `--start`, the state folder of whoever runs the hook."""
MAX_EVENT_BYTES = 64 << 20
BLOCK = 2
"""With a reason on standard error, this status stops a call."""
USAGE = """\
usage: interlock-hook AGENT [--wait SECONDS] [--http ADDRESS] [--entry NAME] [--start STATE_DIR] < EVENT
`interlock install AGENT` sets it up."""

_FIRST_REPLY_SECONDS = 20
"""It is less than the shortest of the agents' own timeouts, which would let the call run."""
_SILENCE_SECONDS = 25
_GRACE_SECONDS = 2
_RETRY_SECONDS = 0.2
_MOST_REVIVALS = 3
_ON_THIS_MACHINE = ("unix:", "127.", "localhost:", "0.0.0.0:", "[::")
_CHUNK_BYTES = 1 << 16
_STOPPING = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGXCPU", "SIGALRM")

Outcome = tuple[int, bytes, bytes]
"""The exit status, standard output and standard error."""


class NoDecision(BaseException):
    """The message says why. A signal raises this anywhere, so no `except Exception` may swallow it."""


class _Run:
    def __init__(self, arguments: list[str], event: bytes) -> None:
        self._options = dict(zip(arguments[1::2], arguments[2::2], strict=False))
        are_known = self._options.keys() <= {"--wait", "--http", "--entry", "--start"}
        if not (are_known and len(arguments) % 2 and arguments[0].isalpha()):
            raise NoDecision(USAGE)
        self._agent = arguments[0]
        self._event = event
        self._address = self._options.get("--http") or _setting("HTTP") or DEFAULT_ADDRESS
        self._id = posix.urandom(12).hex()
        self._began = time.monotonic()
        self._is_held = False
        self._revivals = 0
        self._may_renew = True
        self._disk: DiskWorker | None = None

    def decide(self) -> Outcome:
        while True:
            try:
                if outcome := self._ask():
                    return outcome
            except OSError as error:
                self._recover(error)

    def _ask(self) -> Outcome | None:
        """None if it must be asked again."""
        connection = _connect(self._address)
        try:
            results = self._disk.results() if self._disk else b""
            try:  # noqa: SIM105 (contextlib is slow to import)
                connection.sendall(self._head(len(results)) + results + self._event)
            except ConnectionError:
                pass  # It may have refused early, and said why.
            reply = _Lines(connection)
            status, headers = reply.next(), [line.lower() for line in iter(reply.next, b"")]
            if f"content-type: {CONTENT_TYPE}".encode() not in headers:
                raise OSError(f"the reply, {status[:80].decode('latin-1')!r}, is not Interlock's")
            if ": ".join(PROTOCOL_HEADER).lower().encode() not in headers and self._renew_server():
                return None
            return self._follow(reply)
        finally:
            connection.close()

    def _head(self, results_length: int) -> bytes:
        lines = [
            f"POST /hook/{self._agent} HTTP/1.0",
            f"Host: {'localhost' if self._address.startswith('unix:') else self._address}",
            f"Content-Type: {CONTENT_TYPE}",
            f"Content-Length: {results_length + len(self._event)}",
            f"Interlock-Run: {self._id}",
            f"Interlock-Entry: {self._options.get('--entry', '')}",
            f"Interlock-Wait: {self._options.get('--wait', '')}",
            f"Interlock-Waited: {time.monotonic() - self._began:.3f}",
            f"Interlock-Disk: {results_length}",
        ]
        for name, value in posix.environ.items():
            if name == b"HOME" or name.endswith(b"_PROJECT_DIR"):
                lines.append(f"Interlock-Variable: {(name + b'=' + value).hex()}")
        if token := _setting("AGENT_TOKEN"):
            lines.append(f"Authorization: Bearer {token}")
        if not all(line.isascii() and line.isprintable() for line in lines):
            raise NoDecision("the hook's arguments, address and token must be printable ASCII")
        return "\r\n".join((*lines, "", "")).encode()

    def _follow(self, reply: "_Lines") -> Outcome | None:
        printed = {b"out": b"", b"err": b""}
        while True:
            word, _, text = reply.next().partition(b" ")
            if word == b"exit" and text in (f"{self._id} 0".encode(), f"{self._id} {BLOCK}".encode()):
                return int(text[-1:]), printed[b"out"], printed[b"err"]
            if word in printed:
                printed[word] += text + b"\n"
            elif word == b"link":
                from interlock_link import note

                note(text)
            elif word == b"wait":
                self._hold(float(text))
            elif word == b"show":
                _write(1, text + b"\n")
            elif word == b"disk":
                self._work_on_disk(text)
                return None
            elif word == b"busy":
                raise ConnectionError(text.decode())
            else:
                raise NoDecision(text.decode() if word == b"fail" else "the server's reply makes no sense")

    def _hold(self, seconds: float) -> None:
        self._is_held, self._revivals = True, 0
        self._disk = None  # The disk may change during the wait.
        _signal.setitimer(_signal.ITIMER_REAL, seconds + _GRACE_SECONDS)

    def _work_on_disk(self, task: bytes) -> None:
        if self._disk is None:
            _find_packages()
            from pathlib import Path

            from interlock.agents.disk_work import DiskWorker
            from interlock.server.settings import default_state_dir

            self._disk = DiskWorker(Path(self._state_dir() or _setting("STATE_DIR") or default_state_dir()))
        self._disk.do(task)

    def _recover(self, error: OSError) -> None:
        """Return if asking again may help."""
        is_gone = isinstance(error, ConnectionError | FileNotFoundError)
        is_back, complaint = False, ""
        if is_gone and self._revivals < _MOST_REVIVALS:
            self._revivals += 1
            is_back, complaint = self._revive_server()
        if not (is_back or self._is_held):
            remedy = "run `interlock doctor`"
            if self._may_be_on_this_machine():
                remedy = f"start it with `interlock serve --detach`, or to {remedy}"
            problem = f"cannot reach the server at {self._address} ({error.strerror or error})"
            raise NoDecision(complaint or f"{problem}. Ask the user to {remedy}") from None
        time.sleep(_RETRY_SECONDS)

    def _revive_server(self) -> tuple[bool, str]:
        flags = []
        if "--start" in self._options and not self._is_held and _starts_session(self._agent, self._event):
            flags.append("--new-session")
        if self._options.get("--start") == DEFAULT_STATE_DIR:  # A team's entry, which no install here made.
            flags.append("--may-be-first")
        return self._daemon("revive", *flags)

    def _renew_server(self) -> bool:
        may_renew, self._may_renew = self._may_renew, False
        return may_renew and self._daemon("renew")[0]

    def _daemon(self, action: str, *flags: str) -> tuple[bool, str]:
        """Act on the background server at this address. Say whether that was done, and any error."""
        if not self._may_be_on_this_machine():
            return False, ""
        import subprocess

        command = [sys.executable, "-P", "-m", "interlock.cli.daemon", action, *flags]
        command += ["--http", self._address]
        if state_dir := self._state_dir():
            command += ["--state-dir", state_dir]
        # In a session of its own, so that a start is finished even if the agent ends the hook.
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        complaint = process.communicate()[1]
        return process.returncode == 0, complaint.strip().removeprefix("Error: ")

    def _may_be_on_this_machine(self) -> bool:
        return "--start" in self._options or self._address.startswith(_ON_THIS_MACHINE)

    def _state_dir(self) -> str:
        named = self._options.get("--start", "")
        return "" if named == DEFAULT_STATE_DIR else named


class _Lines:
    def __init__(self, connection: _socket.socket) -> None:
        self._connection = connection
        self._buffer = bytearray()

    def next(self) -> bytes:
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            searched = len(self._buffer)
            more = self._connection.recv(_CHUNK_BYTES)
            if not more or searched > MAX_EVENT_BYTES * 2:
                raise ConnectionError("the reply was cut short")
            self._buffer += more
        line = bytes(self._buffer[:end])
        del self._buffer[: end + 1]
        return line.removesuffix(b"\r")


def _setting(name: str) -> str:
    return posix.environ.get(b"INTERLOCK_" + name.encode(), b"").decode(errors="surrogateescape").strip()


def _connect(address: str) -> _socket.socket:
    host, _, port = address.rpartition(":")
    host = host.strip("[]")
    places: list[tuple[int, object]]
    if address.startswith("unix:"):
        host, places = "localhost", [(_socket.AF_UNIX, address.removeprefix("unix:").removeprefix("//"))]
    elif not host or "/" in host or not (port.isdecimal() and 0 < int(port) < 65_536):
        raise NoDecision(f"INTERLOCK_HTTP must be HOST:PORT or unix:PATH, not `{address}`")
    else:
        found = _socket.getaddrinfo(host.encode(), int(port), 0, _socket.SOCK_STREAM)
        places = [(family, place) for family, _, _, _, place in found]
    while True:
        family, place = places.pop(0)
        connection = _socket.socket(family)
        connection.settimeout(_SILENCE_SECONDS)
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
        raise NoDecision(f"INTERLOCK_TLS must be 1 or 0, not `{switch}`")
    if not (switch in ("1", "true") or authority or certificate or key):
        return connection
    if bool(certificate) != bool(key):
        raise NoDecision("set both INTERLOCK_TLS_CLIENT_CERT and INTERLOCK_TLS_CLIENT_KEY, or neither")
    import socket
    import ssl

    try:
        context = ssl.create_default_context(cafile=authority or None)
        if certificate:
            context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise NoDecision(f"cannot use the TLS files: {error}") from None
    plain = socket.socket(fileno=connection.detach())
    plain.settimeout(_SILENCE_SECONDS)
    try:
        return context.wrap_socket(plain, server_hostname=host)
    except ssl.SSLCertVerificationError as error:
        raise NoDecision(
            f"the server's certificate is not trusted ({error.verify_message}). Ask the user to check"
            " the address, and set INTERLOCK_TLS_CA to the file of the certificate's authority"
        ) from None


def _find_packages() -> None:
    """An installed entry starts Python without its packages, which only the slow paths need."""
    if sys.flags.no_site and "site" not in sys.modules:
        import site

        site.main()


def _starts_session(agent: str, event: bytes) -> bool:
    _find_packages()
    from interlock.agents.offline import starts_session

    return starts_session(agent, event)


def _without_decision(event: bytes, error: BaseException) -> Outcome:
    _find_packages()
    from interlock.agents.offline import without_decision

    reason = str(error) if isinstance(error, NoDecision) else f"the hook failed with {error!r}"
    return without_decision("".join(sys.argv[1:2]), event, reason)


def _on_signal(number: int, _: object) -> None:
    _block_signals()
    if number == _signal.SIGALRM:
        raise NoDecision("no decision came in time. Ask the user to run `interlock doctor`")
    raise NoDecision(f"the hook was stopped by signal {number}")


def _block_signals() -> None:
    _signal.pthread_sigmask(_signal.SIG_BLOCK, [getattr(_signal, name) for name in _STOPPING])


def _write(descriptor: int, data: bytes) -> None:
    while data:
        data = data[posix.write(descriptor, data) :]


def _outcome() -> Outcome:
    event = b""
    try:
        for name in _STOPPING:
            _signal.signal(getattr(_signal, name), _on_signal)
        _signal.alarm(_FIRST_REPLY_SECONDS)
        if sys.argv[1:] in (["-h"], ["--help"]):
            return 0, f"{USAGE}\n".encode(), b""
        if posix.isatty(0):
            raise NoDecision(USAGE)
        event = sys.stdin.buffer.read()
        if len(event) > MAX_EVENT_BYTES:
            raise NoDecision(f"the event is over {MAX_EVENT_BYTES >> 20} MiB")
        outcome = _Run(sys.argv[1:], event).decide()
        _block_signals()
    except BaseException as error:
        _block_signals()
        return _without_decision(event, error)
    return outcome


def main() -> None:
    status = BLOCK
    try:
        decided, output, error = _outcome()
        _write(1, output)
        _write(2, error)
        status = decided
    except BaseException:
        _write(2, b"Interlock's hook could not answer, so the call is blocked.\n")
    finally:
        posix._exit(status)  # The interpreter's own shutdown would take a tenth of the run.


if __name__ == "__main__":
    main()
