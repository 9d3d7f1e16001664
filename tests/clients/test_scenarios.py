"""Plays clients/scenarios.yaml through every client, against a real server."""

import json
from string import Template

import pytest
import yaml

from interlock_client import Reviewer, Settings
from tests.clients.builds import CLIENTS
from tests.support.server import Server

SCENARIOS = yaml.safe_load((CLIENTS / "scenarios.yaml").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One that asks for an agent token, and that a scenario may restart."""
    with Server(tmp_path_factory.mktemp("scenarios"), agent_token="agent-token-for-tests") as server:
        yield server


def cut_to(expected, actual):
    """The parts of `actual` that `expected` speaks of, and any error."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        keys = expected.keys() | (actual.keys() & {"error"})
        return {key: cut_to(expected.get(key), actual.get(key)) for key in keys}
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        return list(map(cut_to, expected, actual))
    return actual or None


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(driver, server, session_id, name):
    if server.process.poll() is not None:
        server.start()
    driver.connect(server.address, agent_token=server.agent_token)
    values = {"session": session_id}
    settings = Settings(address=server.address, reviewer_token=server.reviewer_token)

    for template in SCENARIOS[name]:
        step = json.loads(Template(json.dumps(template)).substitute(values))
        match step:
            case {"call": rpc, "request": request, "expect": expected}:
                assert cut_to(expected, driver.call(rpc, **request)) == expected, step
            case {"start": rpc, "request": request}:
                driver.start(rpc, **request)
                driver.pending()
            case {"finish": expected}:
                assert cut_to(expected, driver.finish()) == expected, step
            case {"answer": choice}:
                with Reviewer(settings) as reviewer:
                    reviewer.answer(values["prompt"], choice, comment=step.get("comment", ""))
            case _:
                {"kill -9": server.kill, "stop": server.stop, "start": server.start}[step["server"]]()
        if driver.announced:
            values["prompt"] = driver.announced[-1]
