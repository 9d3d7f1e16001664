"""Gathering evidence within bounds.

A repository is not to be trusted: it can be huge, or have a pipe where a file should be. So it is read
by a process of its own, which is killed at a deadline. What that process has said by then still counts.
"""

import glob
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from dataclasses import replace

import msgspec

from interlock.disk.facts.aliases import find_git_folder
from interlock.disk.facts.answers import answer
from interlock.disk.facts.subject import Subject
from interlock.model.facts import Answer, Question
from interlock.model.requests import Command, Request
from interlock.model.text import UNKNOWN
from interlock.policy.examination import Act
from interlock.policy.examiner import examine
from interlock.policy.policy import Policy
from interlock.readers.programs.git.options import SUBCOMMANDS

_DEADLINE_SECONDS = 3.0
_MOST_SUBJECTS = 8
_MOST_LINES = 40
_READERS = threading.BoundedSemaphore(2)
_CUT_SHORT = "More may be at stake: looking took too long."


def what_would_be_lost(policy: Policy, command: str, cwd: str) -> list[str]:
    """Lines for the reviewer. It is empty where this host cannot see what the command acts on."""
    if not os.path.isabs(cwd) or not os.path.isdir(cwd):
        return []
    request, facts = Request(Command(command), cwd), dict[Question, Answer]()
    while (examination := examine(policy.rules, policy.gates, request, facts)).questions:
        facts |= answer(examination.questions)
    asked = [*dict.fromkeys(_subjects(examination.acts))]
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


def _subjects(acts: list[Act]) -> Iterator[tuple[str, Subject]]:
    is_first = True
    for act in acts:
        if run := act.run:
            verb = run.operands[:1] if run.program == "git" else []
            subject = Subject(
                " ".join([run.program, *verb]),
                run.cwd,
                tuple(run.options),
                tuple(map(str, run.operands[len(verb) :])),
                tuple(str(effect.path) for effect in act.files),
                run.step.is_remote,
                is_first and not run.config,
            )
            yield from ((finding.gate, subject) for finding in act.findings)
            is_first = is_first and not (verb and verb[0] in SUBCOMMANDS)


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
            [sys.executable, "-I", "-m", "interlock.disk.facts.reader"],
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
