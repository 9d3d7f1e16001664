"""Runs of git of which it is not known what they do."""

from interlock.model.text import UNKNOWN, Arg, is_unknown
from interlock.policy.checks.check import Check
from interlock.readers.programs.command_line import CommandLine
from interlock.readers.programs.git.options import BUILTINS

_HAVE_GUARDED_ACTIONS = ("stash", "reflog", "worktree", "submodule")
_HAVE_GUARDED_OPTIONS = ("push", "reset", "commit", "checkout", "switch", "clean", "branch", "rm")
_NO_AUTOCORRECT = ("0", "never", "false")


def _unknown_verb(command_line: CommandLine, operands: list[Arg], _project: str) -> list[Arg]:
    verb, *rest = operands
    corrects_typos = any(
        each not in _NO_AUTOCORRECT for each in command_line.config.get("help.autocorrect", ())
    )
    if UNKNOWN in verb or (corrects_typos and verb not in BUILTINS):
        return [verb]
    if verb in _HAVE_GUARDED_ACTIONS:
        return [action for action in rest[:1] if is_unknown(action)]
    if verb in _HAVE_GUARDED_OPTIONS:
        return [word for name, word in command_line.parsed.given.items() if UNKNOWN in name]
    return []


CHECKS = {"unknown-verb": Check(_unknown_verb, words=("autocorrect",))}
