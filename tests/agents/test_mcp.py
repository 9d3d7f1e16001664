"""The MCP SDK's own client uses the tools. This process plays the agent, and starts the hook as well."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

import interlock_link
from tests.support import calls
from tests.support.calls import FORCE_PUSH
from tests.support.hooks import HOOK, Hook, held, pending, shell_event
from tests.support.server import INTERLOCK, Server

COMMIT = "git commit -m Fix"
DEPARTURE = {"gate": "commit.rationale", "chosen": "no body", "why": "a typo", "cost_if_wrong": "little"}
QUESTION = {"prompt": "Signed in?", "options": [{"id": "done", "label": "Done", "kind": "primary"}]}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("mcp"), policy="[packs]\ncommit-hygiene = true\n") as running:
        yield running


@pytest.fixture
def env(server, tmp_path):
    return server.env | {"HOME": str(tmp_path), "INTERLOCK_REVIEWER_TOKEN": ""}


class Tools:
    def __init__(self, client):
        self.client = client

    async def text(self, name, is_error=False, **arguments):
        result = await self.client.call_tool(name, arguments)
        assert result.is_error == is_error, result.content
        return result.content[0].text

    async def result(self, name, **arguments):
        return json.loads(await self.text(name, **arguments))

    async def error(self, name, **arguments):
        return await self.text(name, is_error=True, **arguments)

    async def until(self, state, name, **arguments):
        """Call a tool again for as long as it says to."""
        while True:
            reply = await self.client.call_tool(name, arguments)
            text = reply.content[0].text
            if "not answered yet; call" not in text and (result := json.loads(text))["state"] == state:
                return result
            assert "not answered yet" in text


@asynccontextmanager
async def tools(env, *flags):
    async with Client(StdioServerParameters(command=INTERLOCK, args=["mcp", *flags], env=env)) as client:
        yield Tools(client)


def announce(env, session_id, name="SessionStart", **more):
    event = {"hook_event_name": name, "session_id": session_id, "cwd": "/project", **more}
    return Hook(env, ["claude"], event).finish().out


async def test_what_the_tools_record_applies_to_the_hooks_session(env, server, session_id):
    def run(command):
        return Hook(env, f"{HOOK} claude --wait 0 || exit 2", shell_event("claude", session_id, command))

    async with tools(env, "--wait", "0.3") as model:
        names = {tool.name for tool in (await model.client.list_tools()).tools}
        assert names == {
            "record_departure",
            "request_approval",
            "wait_for_user_ack",
            "keep_waiting",
            "status",
        }

        assert "record a departure" in run(COMMIT).denial("claude")
        assert "commit.rationale" in await model.text("record_departure", **DEPARTURE)
        assert "open departures: 1" in await model.text("status")
        assert run(COMMIT).passed()
        assert not run(COMMIT).passed()
        assert "is hard" in await model.error("record_departure", **DEPARTURE | {"gate": "git.force-push"})

        ask = {"command": FORCE_PUSH, "why": "rebased"}
        waiting = await model.until("pending", "request_approval", **ask)
        assert await model.until("pending", "request_approval", **ask) == waiting
        assert waiting["id"] == held(server, session_id)
        calls.answer(server, waiting["id"], "approve", "go on")
        assert "go on" in (await model.until("approved", "keep_waiting", id=waiting["id"]))["message"]
        assert run(FORCE_PUSH).finish().answer["hookSpecificOutput"].get("permissionDecision") is None
        assert "no hard gate" in await model.error("request_approval", command="ls", why="no need")
        assert "denies" in await model.error("request_approval", command="interlock stop", why="tired")

        first = await model.until("pending", "wait_for_user_ack", **QUESTION)
        assert [(each.agent, each.project) for each in pending(server, session_id)] == [
            ("claude", "/project")
        ]
        calls.answer(server, first["id"], "done")
        assert (await model.until("answered", "wait_for_user_ack", **QUESTION))["choice"] == "done"
        second = await model.until("pending", "wait_for_user_ack", **QUESTION)
        assert second["id"] != first["id"]
        calls.cancel(server, second["id"])
        assert (await model.until("cancelled", "keep_waiting", id=second["id"]))["choice"] is None
        assert "no wait" in await model.error("keep_waiting", id=second["id"])
        assert not pending(server, session_id)


async def test_the_session_is_never_guessed(env, session_id):
    one, two, three = (f"{session_id}-{n}" for n in "123")
    async with tools(env) as model:
        another_agent = [sys.executable, "-c", f"import subprocess; subprocess.run([{HOOK!r}, 'claude'])"]
        event = json.dumps(shell_event("claude", "another", "ls"))
        subprocess.run(another_agent, input=event, text=True, env=env, check=True)  # noqa: ASYNC221 (brief)
        assert "has not been seen" in await model.error("status")
        assert f"session: {one}" in await model.text("status", session_id=one)

        assert one in announce(env, one)
        assert f"session: {one}" in await model.text("status")
        assert "not this agent's" in await model.error("status", session_id="another")

        announce(env, two)
        assert "several sessions" in await model.error("status")
        assert f"session: {one}" in await model.text("status", session_id=one)
        announce(env, one, "SessionEnd")
        assert f"session: {two}" in await model.text("status")
        announce(env, three, source="clear")
        assert f"session: {three}" in await model.text("status")


async def test_a_session_can_be_fixed_and_a_missing_server_is_explained(env, tmp_path):
    async with tools(env, "--session", "fixed", "--address", f"unix:{tmp_path}/nothing") as model:
        assert "interlock serve --detach" in await model.error("record_departure", **DEPARTURE)


def test_the_notes_of_agents_that_have_exited_are_swept(env, tmp_path):
    event = json.dumps(shell_event("claude", "s", "ls"))
    agent = [sys.executable, "-c", f"import subprocess; subprocess.run([{HOOK!r}, 'claude'])"]
    for _ in range(3):
        subprocess.run(agent, input=event, text=True, env=env, check=True)
    assert len(list(tmp_path.glob(".cache/interlock/sessions/*"))) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has both")
def test_ps_and_proc_describe_a_process_alike():
    assert interlock_link._from_ps(os.getpid())[:2] == interlock_link._from_proc(os.getpid())[:2]
