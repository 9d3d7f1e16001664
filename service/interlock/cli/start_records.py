"""What a background server is told, what it reports, and what is kept for its next start."""

import os
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import replace
from pathlib import Path

import click
import msgspec

from interlock.agents.settings.files import replace_file
from interlock.server.settings import Address, Settings, database_location, secret

_RECORD = "server.json"
_VERSION_0_1_RECORD = "launch.json"


class Ready(msgspec.Struct, frozen=True, tag=True):
    http: Address
    grpc: tuple[Address, ...]
    code_stamp: str
    greeting: str
    """It may hold the reviewer's token."""


class Failed(msgspec.Struct, frozen=True, tag=True):
    reason: str


class LastStart(msgspec.Struct, frozen=True):
    """How the server was last started, so that an automatic start has the same policy and ports."""

    settings: Settings
    """Without the two tokens, which are never saved."""
    http: Address
    grpc: tuple[Address, ...]
    """With `http`, the addresses that were bound. They differ from the settings' where a port was 0."""
    code_stamp: str

    def settings_to_repeat(self) -> Settings:
        return replace(
            self.settings,
            http=self.http,
            listen=self.grpc,
            agent_token=secret("AGENT_TOKEN"),
            reviewer_token=secret("REVIEWER_TOKEN"),
        )


class _CommandLine(msgspec.Struct):
    """How version 0.1 recorded a start."""

    args: list[str]
    cwd: str
    settings: dict[str, str]
    http: str
    grpc: str


def without_tokens(settings: Settings) -> Settings:
    return replace(settings, agent_token="", reviewer_token="")


def read_last_start(state_dir: Path) -> LastStart | None:
    """A damaged record is an error, since a start with the defaults could have a weaker policy."""
    try:
        if (state_dir / _RECORD).exists():
            last = msgspec.json.decode((state_dir / _RECORD).read_bytes(), type=LastStart, dec_hook=_path)
            return msgspec.structs.replace(last, settings=_moved_to(state_dir, last.settings))
        if (state_dir / _VERSION_0_1_RECORD).exists():
            return _migrated(state_dir)
    except (OSError, msgspec.DecodeError, click.UsageError) as error:
        raise click.ClickException(
            f"cannot tell from {state_dir} how the server was last started ({error});"
            " start it again with `interlock serve --detach` and its flags"
        ) from None
    return None


def write_last_start(state_dir: Path, settings: Settings, ready: Ready) -> None:
    record = LastStart(without_tokens(settings), ready.http, ready.grpc, ready.code_stamp)
    replace_file(state_dir / _RECORD, encode(record))
    (state_dir / _VERSION_0_1_RECORD).unlink(missing_ok=True)


def encode(value: Settings | Ready | Failed | LastStart) -> bytes:
    return msgspec.json.encode(value, enc_hook=os.fspath) + b"\n"


def decode_settings(data: bytes) -> Settings:
    return msgspec.json.decode(data, type=Settings, dec_hook=_path)


def decode_report(data: bytes) -> Ready | Failed:
    report: Ready | Failed = msgspec.json.decode(data, type=Ready | Failed, dec_hook=_path)
    return report


def _path(_: type, text: str) -> Path:
    return Path(text)


def _moved_to(state_dir: Path, settings: Settings) -> Settings:
    """A state folder that has been moved or copied takes its database along."""
    is_inside = settings.database == database_location(None, settings.state_dir)
    database = database_location(None, state_dir) if is_inside else settings.database
    return replace(settings, state_dir=state_dir, database=database)


def _migrated(state_dir: Path) -> LastStart:
    from interlock.cli.commands.serve import settings_of

    line = msgspec.json.decode((state_dir / _VERSION_0_1_RECORD).read_bytes(), type=_CommandLine)
    variables = line.settings | {"INTERLOCK_STATE_DIR": str(state_dir)}
    with chdir(line.cwd if os.path.isdir(line.cwd) else state_dir), _only_these_variables(variables):
        settings = replace(settings_of(line.args), state_dir=state_dir)
        grpc = (Address.parse(line.grpc), *settings.listen[1:])
        return LastStart(settings, Address.parse(line.http), grpc, code_stamp="")


@contextmanager
def _only_these_variables(variables: dict[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    for name in before:
        if name.startswith("INTERLOCK_"):
            del os.environ[name]
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
