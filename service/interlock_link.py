"""How `interlock mcp` learns which session the hook sees: the same agent process starts them both.

The hook notes each session in a folder named after that process, and the MCP server reads that folder.
Files outlive a restart of the service and need no agreement between replicas. Like the hook, this module
imports nothing on the ordinary path.
"""

import posix

ROUTINE, SEEN, ONLY, ENDED = b"routine", b"seen", b"only", b"ended"
"""What became of a session. ROUTINE is SEEN at an ordinary command; ONLY also ends the process's others."""

_GO_BETWEENS = (b"sh", b"bash", b"dash", b"ash", b"ksh", b"zsh", b"fish", b"env", b"timeout", b"uv", b"uvx")


def note(text: bytes) -> None:
    """Act on `CHANGE NAME CONTENT`. The link is a convenience, so no failure here stops a command."""
    change, name, content = text.split(b" ", 2)
    try:
        folder = _folder(may_be_slow=change != ROUTINE)
        if not (folder and name.isalnum()):
            return
        path = b"%s/%s" % (folder, name)
        if change == ENDED:
            posix.unlink(path)
        elif change == ONLY or _read(path) != content:
            _write(folder, name, content, alone=change == ONLY)
    except OSError:
        pass


def sessions() -> list[bytes]:
    """What the hook has noted for each live session of the agent that started this process."""
    try:
        folder = _folder(may_be_slow=True)
        names = posix.listdir(folder) if folder else []
        return list(filter(None, (_read(b"%s/%s" % (folder, name)) for name in names if name.isalnum())))
    except OSError:
        return []


def _folder(may_be_slow: bool) -> bytes:
    """Of the nearest ancestor that is no shell. Any further one could be an agent that started this agent."""
    home, has_proc = posix.environ.get(b"HOME"), posix.access("/proc/self/stat", posix.R_OK)
    pid = posix.getppid() if home and (has_proc or may_be_slow) else 0
    while pid:
        program, parent, started = _from_proc(pid) if has_proc else _from_ps(pid)
        if program not in _GO_BETWEENS:
            return b"%s/.cache/interlock/sessions/%d-%s" % (home, pid, started)
        pid = parent
    return b""


def _from_proc(pid: int) -> tuple[bytes, int, bytes]:
    """A process's program, its parent, and when it started, which tells it from others with that id."""
    head, _, tail = _read(b"/proc/%d/stat" % pid).rpartition(b")")
    if not head:
        raise ProcessLookupError(pid)
    columns = tail.split()
    boot = _read(b"/proc/sys/kernel/random/boot_id")[:8]
    return head.partition(b"(")[2], int(columns[1]), boot + columns[19]


def _from_ps(pid: int) -> tuple[bytes, int, bytes]:
    import subprocess

    command = ["/bin/ps", "-o", "ppid=", "-o", "lstart=", "-o", "comm=", "-p", str(pid)]
    columns = subprocess.run(command, capture_output=True, env={"TZ": "UTC"}).stdout.split(None, 6)
    if len(columns) < 7:
        raise ProcessLookupError(pid)
    return columns[6].strip().rpartition(b"/")[2].lstrip(b"-"), int(columns[0]), b"".join(columns[1:6])


def _read(path: bytes) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except FileNotFoundError:
        return b""


def _write(folder: bytes, name: bytes, content: bytes, alone: bool) -> None:
    import os

    is_new = not os.path.isdir(folder)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    if alone:
        _empty(folder)
    draft = b"%s/.%d" % (folder, os.getpid())
    with open(draft, "wb") as file:
        file.write(content)
    os.replace(draft, b"%s/%s" % (folder, name))
    if is_new:
        _sweep(os.path.dirname(folder))


def _sweep(root: bytes) -> None:
    """Remove the folders of agents that have exited."""
    for name in posix.listdir(root):
        pid = name.partition(b"-")[0]
        try:
            if pid.isdigit():
                posix.getpgid(int(pid))
        except ProcessLookupError:
            _empty(b"%s/%s" % (root, name))
            posix.rmdir(b"%s/%s" % (root, name))


def _empty(folder: bytes) -> None:
    for name in posix.listdir(folder):
        posix.unlink(b"%s/%s" % (folder, name))
