"""Pushes that are forced, or that delete, by a refspec or by configuration."""

from interlock.model.text import UNKNOWN, Arg
from interlock.policy.checks.check import Check
from interlock.readers.programs.command_line import CommandLine
from interlock.readers.programs.git.config import is_false, setting


def _configured(command_line: CommandLine, name: str) -> list[Arg]:
    """The values of `remote.REMOTE.name` for the push's remote or, if it names none, for any."""
    config = command_line.config
    match command_line.parsed.operands:
        case [_, remote, *_] if UNKNOWN not in remote:
            return config.get(f"remote.{remote.lower()}.{name}", [])
    keys = [key for key in config if key.startswith("remote.") and key.endswith(f".{name}")]
    return [value for key in keys for value in config[key]]


def _deletes(refspec: str) -> bool:
    """A lone colon is no deletion: it stands for the branches that both sides have."""
    unforced = refspec.removeprefix("+")
    return unforced.startswith(":") and unforced != ":"


def _forced_refspecs(command_line: CommandLine, operands: list[Arg], _project: str) -> list[Arg]:
    refspecs = operands + _configured(command_line, "push")
    return [refspec for refspec in refspecs if refspec.startswith("+") and not _deletes(refspec)]


def _deleting_refspecs(command_line: CommandLine, operands: list[Arg], _project: str) -> list[Arg]:
    return [refspec for refspec in operands + _configured(command_line, "push") if _deletes(refspec)]


def _mirrors(command_line: CommandLine, _operands: list[Arg], _project: str) -> list[Arg]:
    if option := command_line.parsed.first("--mirror"):
        return [option]
    values = _configured(command_line, "mirror")
    return [values[-1]] if values and not is_false(values[-1]) else []


def _stored_force(command_line: CommandLine, _operands: list[Arg], _project: str) -> list[Arg]:
    written = setting(command_line)
    if written is None or not written[0].startswith("remote."):
        return []
    key, value = written
    forces = key.endswith(".push") and value.startswith("+")
    mirrors = key.endswith(".mirror") and not is_false(value)
    return [value] if forces or mirrors else []


CHECKS = {
    "forced-refspec": Check(_forced_refspecs, mentions=r"\+"),
    "deleting-refspec": Check(_deleting_refspecs, mentions=r"(?:^|[^a-z0-9]):"),
    "mirror": Check(_mirrors, mentions="--m|mirror"),
    "stored-force": Check(_stored_force, mentions=r"\.push\b|mirror|--m"),
}
