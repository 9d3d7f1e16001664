"""An act in words, which is what a standing approval covers.

INVARIANT: two runs have the same words only if they do the same thing to the same target. Where the target
is not known, the words are empty, and no standing approval is offered.
"""

import shlex
from collections.abc import Sequence

import msgspec

from interlock.model.effects import Access, FileEffect, Run
from interlock.model.requests import ToolCall
from interlock.model.text import UNKNOWN
from interlock.policy.examination import Act

_LONGEST_ACT = 2_000
"""A reviewer cannot be expected to take in more."""
_NEUTRAL_WRAPPERS = frozenset("sh bash zsh dash env command exec time timeout nice nohup stdbuf".split())
"""Wrappers that do not change what a program acts on. What they do to its folder and environment is kept."""
_FILE_VERBS = {
    Access.READ: "reading",
    Access.OVERWRITE: "overwriting",
    Access.EDIT: "editing",
    Access.MOVE: "moving",
    Access.DELETE: "deleting",
}
_COMMIT_TEXT = ("--message", "--file", "--trailer")
"""Options of `git commit` that only word its message."""


def act_of_run(run: Run, files: Sequence[FileEffect], earlier: Sequence[Act]) -> str:
    if run.step.is_remote:
        return ""
    if run.program in ("<", ">") and len(files) == 1:
        return act_of_file_effect(files[0])
    is_commit = run.program == "git" and run.operands[:1] == ["commit"]
    words = [f"{name}={value}" for name, value in sorted(run.env.items())]
    words += (word for act in earlier if act.run for word in _wrapper_words(act.run, run))
    words.append(run.program)
    words += (f"{key}={value}" for key, values in sorted(run.config.items()) for value in values)
    paths = list(dict.fromkeys(effect.path for effect in files))
    file_spans = {path.span for path in paths}
    is_on_files = bool(files) and all(operand.span in file_spans for operand in run.operands)
    # Words that one expansion gave share a span, and some of them may not be files.
    is_on_files = is_on_files and len({operand.span for operand in run.operands}) == len(run.operands)
    if not is_on_files:
        words += run.operands
    for name, values in sorted(run.options.items()):
        if not (is_commit and name in _COMMIT_TEXT):
            words += [f"{name}={value}" for value in values] or [name]
    if run.stdin is not None and not is_commit:
        words += ["<<<", run.stdin]
    place = f"on {shlex.join(paths)}" if is_on_files else f"in {shlex.quote(run.cwd)}"
    return _if_reviewable(f"{shlex.join(words)} {place}")


def act_of_file_effect(effect: FileEffect) -> str:
    extent = " and all below it" if effect.is_recursive else ""
    return _if_reviewable(f"{_FILE_VERBS[effect.access]} {shlex.quote(effect.path)}{extent}")


def act_of_tool_call(call: ToolCall) -> str:
    return _if_reviewable(f"{call.tool} {msgspec.json.encode(call.input, order='sorted').decode()}")


def _wrapper_words(wrapper: Run, run: Run) -> list[str]:
    """A wrapper's own words, such as the environment that `doppler run --config prod` chooses."""
    if wrapper.step.number not in run.step.parents or wrapper.program in _NEUTRAL_WRAPPERS:
        return []
    inner = {word.span for word in run.argv}
    return [word for word in wrapper.argv if word.span not in inner]


def _if_reviewable(act: str) -> str:
    return "" if UNKNOWN in act or len(act) > _LONGEST_ACT else act
