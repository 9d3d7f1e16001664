"""What an agent is about to do, and where."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

import msgspec


class Dialect(StrEnum):
    """The shell language that a command is written in."""

    BASH = "bash"
    ZSH = "zsh"
    POWERSHELL = "powershell"
    CMD = "cmd"


class Command(msgspec.Struct, frozen=True, tag="command", gc=False):
    text: str
    dialect: Dialect | None = None
    """If unset, the text is read as bash and as zsh, and a finding of either reading counts."""


class ToolCall(msgspec.Struct, frozen=True, tag="tool"):
    tool: str
    input: Mapping[str, Any]
    """The tool's arguments, as JSON values."""
    dialect: Dialect | None = None
    """The shell that runs a command which the call carries, where the tool's name does not say."""


Action = Command | ToolCall


class Request(msgspec.Struct, frozen=True):
    """Everything that a verdict may depend on, apart from the policy and the disk."""

    action: Action
    cwd: str = ""
    """The folder in which the call runs."""
    project: str = ""
    """The project's root. If empty, it is `cwd`."""
    home: str = ""
    """The agent's home folder. If empty, it is guessed from the project and never looked up on disk."""
    agent: str = ""
    """The product that asks, such as `claude`. It is only for display."""
    description: str = ""
    """The agent's stated purpose."""
    requester: str = ""
    """The name of the credential that asks."""
    groups: tuple[str, ...] = ()
    """The groups of that credential."""
    cwd_is_assumed: bool = False
    """Whether the call may really run in another folder. Nothing that is found in `cwd` then clears it."""
