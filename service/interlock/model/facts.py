"""The questions that only the disk can answer, and their answers. Both can be sent as JSON."""

from collections.abc import Mapping

import msgspec


class FileText(msgspec.Struct, frozen=True, tag=True):
    """What does this file say? It is asked of scripts, makefiles and package manifests."""

    path: str


class Text(msgspec.Struct, frozen=True, tag=True):
    """The answer to `FileText`."""

    text: str | None
    """None if no regular file is there, or if it is a compiled program."""


class GitAliases(msgspec.Struct, frozen=True, tag=True):
    """Which aliases does git have in this folder?"""

    folder: str


class Aliases(msgspec.Struct, frozen=True, tag=True):
    """The answer to `GitAliases`."""

    by_name: dict[str, str]
    """The names are in lower case."""


class CannotTell(msgspec.Struct, frozen=True, tag=True):
    """The answer to any question whose look-up failed or came late."""

    reason: str


Question = FileText | GitAliases
Answer = Text | Aliases | CannotTell
Facts = Mapping[Question, Answer]
