"""Evaluating a command in a throwaway project. Nothing is run."""

from interlock.disk import facts as disk
from interlock.model.facts import FilesMatching, FileText
from interlock.model.requests import Command, Request
from interlock.policy.examiner import examine
from tests.policy.labelled import POLICY


def examined(folder, files, command, cwd="."):
    """The examination of `command`, once `files` are written and every script has been read."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    request = Request(Command(command), str((folder / cwd).resolve()), str(folder), home="/home/dev")
    facts = {}
    while True:
        examination = examine(POLICY.rules, POLICY.gates, request, facts)
        questions = [each for each in examination.questions if isinstance(each, FileText | FilesMatching)]
        if not questions:
            return examination
        facts |= disk.answer(questions)


def findings(*args, **options):
    return [finding for act in examined(*args, **options).acts for finding in act.findings]


def echoes(*args, **options):
    """What each `echo` that would run is given, in order."""
    runs = (act.run for act in examined(*args, **options).acts if act.run and act.run.program == "echo")
    return [" ".join(run.argv[1:]) for run in runs]
