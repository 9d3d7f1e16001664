"""What inline code is found to run."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class InlineCommand:
    words: str | list[str]
    """Shell text, or an argv. A call that removes or writes a file is given as `rm` or `tee`."""
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: str = ""
