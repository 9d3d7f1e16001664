"""Signs that a policy file was read in the middle of being saved.

An editor empties a file and then writes it, so a file can be valid for a moment and yet lack its rules.
"""

from typing import Any

from interlock.policy.policy import Source
from interlock.policy.schema import parse_toml


def emptied_file(old: Source, new: Source) -> str | None:
    """The path of a file that had text and now has none."""
    had_text = {file.path for file in old.files if file.text.strip()}
    return next((file.path for file in new.files if file.path in had_text and not file.text.strip()), None)


def leaves_something_out(old: Source, new: Source) -> bool:
    """Whether the new files lack a file, a key or an item of a list that the old ones had."""
    before, after = ({file.path: parse_toml(file.text) for file in source.files} for source in (old, new))
    return _lacks(after, before)


def _lacks(after: Any, before: Any) -> bool:
    if isinstance(before, dict) and isinstance(after, dict):
        return any(key not in after or _lacks(after[key], value) for key, value in before.items())
    if isinstance(before, list) and isinstance(after, list):
        return any(item not in after for item in before)
    return False
