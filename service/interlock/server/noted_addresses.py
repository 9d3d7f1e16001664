"""Where the last server of a state folder listened, so that commands beside it need not be told."""

from contextlib import suppress
from pathlib import Path

INBOX, GRPC = "inbox-url", "grpc-address"


def write_note(state_dir: Path, name: str, address: str) -> None:
    with suppress(OSError):  # A container may have no folder to write in. The commands then ask.
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        (state_dir / name).write_text(address, encoding="utf-8")


def read_note(state_dir: Path, name: str) -> str:
    """It is empty if no server has written one."""
    try:
        return (state_dir / name).read_text(encoding="utf-8").strip()
    except OSError:
        return ""
