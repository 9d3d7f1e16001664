"""`--notify`, with Apprise posting to a receiver on loopback."""

import json

from tests.support import agents
from tests.support.agents import HOSTILE, UNSEEN
from tests.support.server import Server


def test_each_url_is_told_once_with_a_link_and_no_credential(receiver, start_server):
    url = f"json://127.0.0.1:{receiver.server_port}/secret-path"
    server = start_server(
        "--notify", f"{url}-1", "--notify", f"{url}-2", "--public-url", "https://guard.example"
    )
    receiver.statuses = [500]
    command = f"git push --force https://me:hunter2hunter2@example.com/r # @everyone [a](b) {HOSTILE}"
    wait = agents.run(server, "away", command, wait_for_reviewer=False, agent="claude", cwd="/src/shop")

    # Two URLs, and one retry.
    messages = [json.loads(receiver.posts.get(timeout=60)[1]) for _ in range(3)]
    assert messages == [messages[0]] * 3
    assert messages[0]["title"] == "Interlock needs your approval"
    link, who, call = messages[0]["message"].splitlines()
    assert link == f"https://guard.example/#/prompt?id={wait.id}"
    assert who.startswith("claude in shop")
    assert call.startswith("git push --force")
    assert not any(text in call for text in ("hunter2", "@", "<", "](", "://", *UNSEEN))
    assert "secret-path" not in server.output + server.errors

    agents.ask(server, "away")
    assert json.loads(receiver.posts.get(timeout=60)[1])["title"] == "Interlock needs your answer"


def test_a_url_that_apprise_cannot_use_stops_the_start_and_is_not_shown(tmp_path):
    server = Server(tmp_path, "--notify", "nosuchservice://hunter2").launch()
    assert server.process.wait(60) == 1
    assert "--notify URL number 1" in server.errors
    assert "hunter2" not in server.errors
