"""The process that looks at the disk. It reads subjects as JSON, and prints a JSON string a line."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import msgspec

from interlock.disk.facts import folders
from interlock.disk.facts.subject import Subject
from interlock.disk.facts.wording import Reassurance
from interlock.model.text import UNKNOWN

_LONGEST_LINE = 300
_NOT_LOOKED_INTO = frozenset(
    {"-X", "--recurse-submodules", "--tags", "--follow-tags", "--pathspec-from-file"}
)


def _evidence(gate: str, subject: Subject) -> Iterator[str]:
    if gate.startswith("fs."):
        yield from folders.sizes(subject.causes)
        return
    from dulwich.repo import Repo

    from interlock.disk.facts import commits, work_tree

    with Repo.discover(subject.cwd) as repo:
        loses_files = gate in ("git.destructive-reset", "git.discard-work")
        lines = chain(
            work_tree.at_stake(repo, subject) if loses_files else (), commits.at_stake(repo, gate, subject)
        )
        reassurances, loses = [], False
        for line in lines:
            if isinstance(line, Reassurance):
                reassurances.append(line)
            else:
                loses = True
                yield line
    if loses and not subject.is_first:
        yield "An earlier part of the command may change that."
    elif not loses and _is_understood(subject):
        yield from reassurances


def _is_understood(subject: Subject) -> bool:
    """Whether all that it could lose has been looked at."""
    is_known = _NOT_LOOKED_INTO.isdisjoint(subject.options) and UNKNOWN not in "".join(subject.operands)
    return subject.is_first and subject.is_alone and is_known


def main() -> None:
    for gate, subject in msgspec.json.decode(sys.stdin.buffer.read(), type=list[tuple[str, Subject]]):
        with suppress(Exception):  # Evidence is a courtesy: what cannot be read is not reported.
            for line in _evidence(gate, subject):
                text = line.encode(errors="backslashreplace").decode().replace("\0", "")
                text = text if len(text) <= _LONGEST_LINE else text[:_LONGEST_LINE] + "…"
                sys.stdout.buffer.write(msgspec.json.encode(text) + b"\n")
                sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
