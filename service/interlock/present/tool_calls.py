"""A tool call's arguments as a reviewer reads them, with a change to a file as a diff."""

from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any

from interlock.model.effects import Access
from interlock.model.requests import Request, ToolCall
from interlock.present.masking import MaskedCall
from interlock.present.masking.call import readable
from interlock.readers import tools
from interlock.readers.tools import catalog
from interlock.readers.tools.known import edits_of
from interlock.readers.tools.use import plain_key, texts_of

_MOST_ARGUMENTS = 100
_MOST_DIFF_LINES = 400
_CONTEXT_LINES = 3
_IN_DIFF = catalog.OLD_TEXT | catalog.NEW_TEXT | catalog.CONTENT


def shown_arguments(request: Request, call: MaskedCall) -> tuple[tuple[tuple[str, str], ...], str]:
    """The arguments by name, and the diff. Those that the diff or the call's text shows are left out."""
    assert isinstance(request.action, ToolCall)
    use = tools.use_of(request)
    changes_files = any(effect.access is not Access.READ for effect in use.files)
    lines: list[str] = []
    arguments = []
    if changes_files:
        lines += _changes(request.action.input, call.arguments)
    for name, value in call.arguments.items():
        is_in_diff = bool(lines) and _is_in_diff(name, value)
        is_command = use.command is not None and plain_key(name) in catalog.COMMAND
        if not (is_in_diff or is_command):
            arguments.append((name, call.mask(readable(value))))
    if len(arguments) > _MOST_ARGUMENTS:
        arguments[_MOST_ARGUMENTS:] = [("…", f"{len(arguments) - _MOST_ARGUMENTS:,} more arguments")]
    if len(lines) > _MOST_DIFF_LINES:
        lines[_MOST_DIFF_LINES:] = [f"@@ … {len(lines) - _MOST_DIFF_LINES:,} more lines are not shown @@"]
    return tuple(arguments), call.without_repeats("\n".join(lines))


def _is_in_diff(name: str, value: Any) -> bool:
    key = plain_key(name)
    if key in catalog.EDITS:
        return bool(edits_of({name: value}))
    return isinstance(value, str) and (key in _IN_DIFF or (key in catalog.PATCH and "\n" in value))


def _changes(given: Mapping[str, Any], masked: Mapping[str, Any]) -> Iterator[str]:
    for patch in texts_of(masked, catalog.PATCH):
        if "\n" in patch:
            yield from _lines_of(patch)
    yield from _diff(given, masked)
    edits = edits_of(given)
    masked_edits = edits_of(masked)
    for number, (edit, masked_edit) in enumerate(zip(edits, masked_edits, strict=False), 1):
        yield " ".join([f"@@ edit {number} @@", *texts_of(masked_edit, catalog.PATH)])
        yield from _diff(edit, masked_edit)
    if len(masked_edits) < len(edits):
        yield f"@@ … {len(edits) - len(masked_edits):,} more edits are not shown @@"


def _diff(given: Mapping[str, Any], masked: Mapping[str, Any]) -> Iterator[str]:
    """The lines are compared as given, so that a change to a secret shows as a change."""
    old, new = _lines(masked, catalog.OLD_TEXT), _lines(masked, catalog.NEW_TEXT | catalog.CONTENT)
    old_given = _compared(given, catalog.OLD_TEXT, old)
    new_given = _compared(given, catalog.NEW_TEXT | catalog.CONTENT, new)
    groups = SequenceMatcher(None, old_given, new_given).get_grouped_opcodes(_CONTEXT_LINES)
    for number, group in enumerate(groups):
        if number:
            yield "@@ … @@"
        for operation, old_start, old_end, new_start, new_end in group:
            if operation == "equal":
                yield from (" " + line for line in old[old_start:old_end])
            else:
                yield from ("-" + line for line in old[old_start:old_end])
                yield from ("+" + line for line in new[new_start:new_end])


def _lines(arguments: Mapping[str, Any], keys: frozenset[str]) -> list[str]:
    return _lines_of("\n".join(texts_of(arguments, keys)))


def _lines_of(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _compared(given: Mapping[str, Any], keys: frozenset[str], shown: list[str]) -> list[str]:
    """For each line that is shown, the text by which it is compared. The last stands for all that was cut."""
    if not shown:
        return []
    text = "\n".join(texts_of(given, keys)).removesuffix("\n")
    lines = text.split("\n", len(shown) - 1)
    return lines if len(lines) == len(shown) else shown
