"""Reading the policy that a command is given."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from interlock.server.settings import default_state_dir

if TYPE_CHECKING:
    from interlock.policy.policy import Policy

FILE = click.Path(dir_okay=False, exists=True, allow_dash=True, path_type=Path)
_F = TypeVar("_F", bound=Callable[..., object])


class BadFileError(click.ClickException):
    exit_code = 2


def policy_option(function: _F) -> _F:
    return click.option(
        "--policy",
        "policy_file",
        type=FILE,
        envvar="INTERLOCK_POLICY",
        show_default="the background server's, or else the defaults",
        help="The policy file to use.",
    )(function)


def background_policy_file() -> Path | None:
    """The policy file of the background server, if it has one. The user is told, since they named none."""
    from interlock.cli.start_records import read_last_start
    from interlock.model.visible import visible

    last_start = read_last_start(state_dir())
    file = last_start.settings.policy if last_start else None
    if file:
        click.echo(visible(f"Using the background server's policy, {file}."), err=True)
    return file


def read_policy(file: Path | None) -> "Policy":
    """The policy as a server on the usual state folder would load it."""
    # The rules take a while to import, and `interlock --help` has no use for them.
    from interlock.model.visible import visible
    from interlock.policy.loader import PolicyError, load_policy
    from interlock.server import policy_file

    try:
        if file == Path("-"):
            return load_policy(read_text(Path("-")), path="-", protected=[str(state_dir())])
        return policy_file.read_policy(file, [state_dir()])
    except PolicyError as error:
        raise BadFileError("\n".join(map(visible, error.problems))) from None


def state_dir() -> Path:
    return Path(os.environ.get("INTERLOCK_STATE_DIR") or default_state_dir()).expanduser().absolute()


def read_text(file: Path) -> str:
    """The file `-` is standard input."""
    try:
        with click.open_file(str(file), encoding="utf-8-sig") as stream:
            text: str = stream.read()
            return text
    except OSError as error:
        raise BadFileError(f"{file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadFileError(f"{file}: the file is not UTF-8; save it as UTF-8") from None
