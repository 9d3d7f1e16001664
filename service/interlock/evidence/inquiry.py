"""Gathering evidence within bounds.

A repository is not to be trusted: it can be huge, or have a pipe where a file should be. So it is read
by a process of its own, which is killed at a deadline. What that process has said by then still counts.
"""

import glob
import os
import subprocess
import sys
import threading
from dataclasses import replace

import msgspec

from interlock.evidence.aliases import find_git_folder, git_aliases
from interlock.policy.policy import Policy
from interlock.rules.model import Subject
from interlock.shell.text import UNKNOWN

_DEADLINE_SECONDS = 3.0
_MOST_SUBJECTS = 8
_MOST_LINES = 40
_READERS = threading.BoundedSemaphore(2)
_CUT_SHORT = "More may be at stake: looking took too long."


def what_would_be_lost(policy: Policy, command: str, cwd: str) -> list[str]:
    """Lines for the reviewer. It is empty where this host cannot see what the command acts on."""
    if not os.path.isabs(cwd) or not os.path.isdir(cwd):
        return []
    matches = policy.rules.matches(command, cwd, git_aliases(policy.alias_folders(command, cwd)))
    asked = [*dict.fromkeys((match.gate, subject) for match in matches for subject in match.subjects)]
    asked = [(gate, replace(subject, is_alone=len(asked) == 1)) for gate, subject in asked]
    visible = [(gate, subject) for gate, subject in asked[:_MOST_SUBJECTS] if _is_visible(gate, subject)]
    if not visible:
        return []
    if not _READERS.acquire(timeout=_DEADLINE_SECONDS):
        return [_CUT_SHORT]
    try:
        lines = _ask_reader(visible)
    finally:
        _READERS.release()
    is_whole = len(lines) <= _MOST_LINES and len(asked) <= _MOST_SUBJECTS
    return lines if is_whole else [*lines[:_MOST_LINES], "More may be at stake than is listed."]


def _is_visible(gate: str, subject: Subject) -> bool:
    if subject.is_remote:
        return False
    if gate.startswith("fs.recursive"):
        return any(
            UNKNOWN not in path and (glob.has_magic(path) or os.path.lexists(path)) for path in subject.causes
        )
    return gate.startswith("git.") and os.path.isdir(subject.cwd) and bool(find_git_folder(subject.cwd))


def _ask_reader(subjects: list[tuple[str, Subject]]) -> list[str]:
    try:
        printed = subprocess.run(
            [sys.executable, "-I", "-m", "interlock.evidence.reader"],
            input=msgspec.json.encode(subjects),
            capture_output=True,
            timeout=_DEADLINE_SECONDS,
        ).stdout
    except subprocess.TimeoutExpired as timeout:
        return [*_lines(timeout.stdout or b""), _CUT_SHORT]
    except OSError:
        return []
    return _lines(printed)


def _lines(printed: bytes) -> list[str]:
    return [msgspec.json.decode(line, type=str) for line in printed.split(b"\n")[:-1]]
