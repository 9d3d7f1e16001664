"""The guard against disks that are slow, broken or never needed."""

import asyncio

import pytest

from interlock.app import evaluator
from interlock.app.credentials import ANONYMOUS, Principal, Role
from interlock.app.guard import AuthorizationRequest
from interlock.app.service import Interlock
from interlock.disk import facts
from interlock.model.decisions import LogFilter
from interlock.model.requests import Command, Request, ToolCall
from interlock.policy.loader import load_policy
from interlock.store.store import Store
from tests.support.projects import Project, needs_git

pytestmark = needs_git

REVIEWER = Principal("lead", Role.REVIEWER)


class HookError(Exception):
    pass


class RealDisk:
    async def answer(self, questions, home, seconds):
        return facts.answer(questions, home, seconds)

    async def save(self, stake, label):
        return "saved-by-the-hook"


class SilentDisk(RealDisk):
    async def answer(self, questions, home, seconds):
        await asyncio.Future()


class ForgetfulDisk(RealDisk):
    async def answer(self, questions, home, seconds):
        return {}


class UnsavingDisk(RealDisk):
    async def save(self, stake, label):
        raise HookError


@pytest.fixture
async def service(tmp_path):
    async with Store.open(str(tmp_path / "db")) as store, Interlock.run(store, load_policy()) as service:
        yield service


async def decide(service, action, folder, disk):
    asked = AuthorizationRequest(session_id="s", request=Request(action, str(folder)), fallback_disk=disk)
    return [update async for update in service.guard.authorize(ANONYMOUS, asked)][-1]


@pytest.mark.parametrize(("disk", "allowed"), [(RealDisk, True), (SilentDisk, False), (ForgetfulDisk, False)])
async def test_a_look_up_that_is_late_or_missing_keeps_the_gate(
    service, tmp_path, monkeypatch, disk, allowed
):
    if disk is SilentDisk:
        monkeypatch.setattr(evaluator, "_LOOKUP_SECONDS", 0.01)
    result = await decide(service, Command("git reset --hard"), Project(tmp_path).root, disk())
    assert result.allowed is allowed
    assert allowed or result.prompt.question.evidence[0].startswith("Could not")


async def test_nothing_is_spent_or_logged_before_the_hook_has_saved(service, tmp_path):
    project = Project(tmp_path)
    project.write("notes.txt", "edited")
    reset = Command("git reset --hard")
    held = await decide(service, reset, project.root, UnsavingDisk())
    await service.prompts.answer(REVIEWER, held.prompt.id, "approve")

    with pytest.raises(HookError):
        await decide(service, reset, project.root, UnsavingDisk())

    assert (await decide(service, reset, project.root, RealDisk())).snapshot_id == "saved-by-the-hook"
    (listed,), _ = await service.snapshots.page()
    assert not listed.held_by_server
    assert len((await service.log.page(LogFilter())).decisions) == 1


@pytest.mark.parametrize(
    "action",
    [Command("ls -l"), Command("for f in *.py; do wc -l $f; done"), ToolCall("Read", {"file_path": "a.py"})],
)
async def test_an_ordinary_call_touches_neither_disk_nor_store(service, tmp_path, action):
    asked = AuthorizationRequest(
        session_id="s", request=Request(action, str(tmp_path)), fallback_disk=object()
    )
    assert [update.allowed async for update in service.guard.authorize(ANONYMOUS, asked)] == [True]
    assert await service.sessions.page() == ([], "")


async def test_a_tool_call_with_text_that_no_database_accepts_is_still_held(service, tmp_path):
    call = ToolCall("mcp__db__query", {"sql": "DROP TABLE users", "note": "a\0b\ud800"})
    held = await decide(service, call, tmp_path, None)
    await service.prompts.answer(REVIEWER, held.prompt.id, "approve")
    assert (await decide(service, call, tmp_path, None)).allowed
