"""Reading the files that `check` and `policy` are given."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import click
import msgspec

from interlock.model.visible import visible
from interlock.policy.loader import PolicyError, load_policy
from interlock.policy.policy import Policy
from interlock.server import policy_file
from interlock.server.settings import default_state_dir

FILE = click.Path(dir_okay=False, exists=True, allow_dash=True, path_type=Path)
_F = TypeVar("_F", bound=Callable[..., object])


class BadFileError(click.ClickException):
    exit_code = 2


@dataclass(frozen=True, slots=True)
class Row:
    """A line of a JSON Lines file of commands. Other keys are ignored."""

    command: str
    cwd: str | None = None


def policy_option(function: _F) -> _F:
    return click.option(
        "--policy",
        "policy_file",
        type=FILE,
        envvar="INTERLOCK_POLICY",
        help="A policy file to use in place of the defaults.",
    )(function)


def read_policy(file: Path | None) -> Policy:
    """The policy as a server on the usual state folder would load it."""
    try:
        if str(file) == "-":
            return load_policy(_text(Path("-")), path="-")
        return policy_file.read_policy(file, [state_dir()])
    except PolicyError as error:
        raise BadFileError("\n".join(map(visible, error.problems))) from None


def state_dir() -> Path:
    return Path(os.environ.get("INTERLOCK_STATE_DIR") or default_state_dir()).expanduser()


def read_commands(file: Path) -> dict[int, Row]:
    """The rows by line number. Blank lines are skipped."""
    rows = {}
    for number, line in enumerate(_text(file).split("\n"), 1):
        if line.strip():
            try:
                rows[number] = msgspec.json.decode(line.strip(), type=Row)
            except msgspec.DecodeError as error:
                fix = 'write each line as {"command": "...", "cwd": "..."}'
                raise BadFileError(f"{file}, line {number}: {visible(str(error))}; {fix}") from None
    return rows


def _text(file: Path) -> str:
    try:
        with click.open_file(str(file), encoding="utf-8-sig") as stream:
            text: str = stream.read()
            return text
    except OSError as error:
        raise BadFileError(f"{file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadFileError(f"{file}: the file is not UTF-8; save it as UTF-8") from None
