"""The process that looks at the disk. It reads subjects as JSON, and prints a JSON string a line."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import msgspec

from interlock.evidence import folders
from interlock.evidence.wording import Reassurance
from interlock.rules.model import Subject

_LONGEST_LINE = 300


def _evidence(gate: str, subject: Subject) -> Iterator[str]:
    if gate.startswith("fs."):
        yield from folders.sizes(subject.causes)
        return
    from dulwich.repo import Repo

    from interlock.evidence import commits, work_tree

    with Repo.discover(subject.cwd) as repo:
        loses_files = gate in ("git.destructive-reset", "git.discard-work")
        lines = chain(
            work_tree.at_stake(repo, subject) if loses_files else (), commits.at_stake(repo, gate, subject)
        )
        if subject.is_first:
            yield from lines
        elif losses := [line for line in lines if not isinstance(line, Reassurance)]:
            yield from (*losses, "An earlier part of the command may change that.")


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
