import os
from contextlib import ExitStack
from dataclasses import replace

import pytest

from interlock_client import Client, Guard, Reviewer, Settings
from tests.clients.builds import Builds
from tests.clients.driver import CLIENTS, Driver
from tests.clients.pi import Pi
from tests.clients.scripted_server import ScriptedServer
from tests.support.server import Server, clean_environment

REFUND_POLICY = """
[gates."shop.refund"]
tier = "hard"
default = "a person approves large refunds"

[[rules]]
gate = "shop.refund"
tool = "refund"
when = "input.amount > 100"
reason = "it refunds more than 100"
alternative = "refund at most 100"
matches = [{ amount = 5000 }]
ignores = [{ amount = 5 }]
"""


@pytest.fixture(autouse=True)
def _without_the_users_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("INTERLOCK_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def builds(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return Builds(base.parent if "PYTEST_XDIST_WORKER" in os.environ else base)


@pytest.fixture(params=CLIENTS)
def driver_argv(request, builds):
    return builds.driver(request.param)


@pytest.fixture
def driver(driver_argv, tmp_path):
    with Driver(driver_argv, clean_environment(tmp_path)) as driver:
        yield driver


@pytest.fixture
def scripted():
    with ExitStack() as stack:

        def start(*scripts, **options):
            server = ScriptedServer(scripts, **options)
            stack.callback(server.stop)
            return server

        yield start


@pytest.fixture
def nowhere(tmp_path_factory):
    """An address at which nothing listens."""
    return f"unix://{tmp_path_factory.mktemp('no')}/s"


@pytest.fixture
def agent(shared_server):
    with Client(Settings(address=shared_server.address)) as client:
        yield client


@pytest.fixture
def reviewer(shared_server):
    with Reviewer(
        Settings(address=shared_server.address, reviewer_token=shared_server.reviewer_token)
    ) as client:
        yield client


@pytest.fixture(scope="session")
def refunds(tmp_path_factory):
    """A server that holds a refund of more than 100."""
    with Server(tmp_path_factory.mktemp("refunds"), policy=REFUND_POLICY) as server:
        yield server


@pytest.fixture
def refund_reviewer(refunds):
    with Reviewer(Settings(address=refunds.address, reviewer_token=refunds.reviewer_token)) as client:
        yield client


@pytest.fixture
def declining(refunds, refund_reviewer, session_id):
    """A guard whose every prompt is declined."""
    return Guard(
        session_id=session_id,
        settings=Settings(address=refunds.address),
        wait_for_reviewer=True,
        on_pending=lambda prompt_id: refund_reviewer.answer(prompt_id, "decline", comment="too much"),
    )


@pytest.fixture
def approving(declining, refund_reviewer):
    return replace(declining, on_pending=lambda prompt_id: refund_reviewer.answer(prompt_id, "approve"))


@pytest.fixture
def unreachable(nowhere):
    return Guard(settings=Settings(address=nowhere))


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def pi(builds, shared_server, tmp_path_factory):
    builds.folder("typescript")
    with Pi(tmp_path_factory.mktemp("home"), {"INTERLOCK_ADDRESS": shared_server.address}) as pi:
        yield pi
