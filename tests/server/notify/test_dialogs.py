"""Choosing a backend, and real dialogs under Xvfb."""

import json
import os
import shutil
import subprocess
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from interlock.model.prompts import AckOption, AckQuestion, Prompt
from interlock.present.cards import card
from interlock.server.interaction import choose_backend
from interlock.server.notify import programs
from interlock.server.notify.dialogs import content
from interlock.server.settings import Address
from interlock_client.v1.prompts_pb2 import PROMPT_STATE_DECLINED
from tests.support import agents, calls
from tests.support.agents import HOSTILE, SHOWN, UNSEEN
from tests.support.server import Server, until

NEXT_CHOICE = {"zenity": "Tab", "kdialog": "Down"}


class Desktop:
    def __init__(self, display):
        self.env = {"DISPLAY": display, "DBUS_SESSION_BUS_ADDRESS": "disabled:", "NO_AT_BRIDGE": "1"}

    def xdotool(self, *words):
        return subprocess.run(["xdotool", *words], env=os.environ | self.env, capture_output=True, text=True)

    def windows(self):
        return self.xdotool("search", "--onlyvisible", "--name", "^Interlock").stdout.split()

    def type(self, *keys):
        (window,) = until(self.windows, "a dialog")
        self.xdotool("windowfocus", "--sync", window, "key", "--delay", "100", *keys)


@pytest.fixture(scope="module")
def desktop():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("Xvfb or xdotool is not installed (Debian's packages are `xvfb` and `xdotool`)")
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        yield Desktop(f":{process.stdout.readline().strip()}")
        process.terminate()


def path_with(folder, program, script=None):
    """A PATH that has one dialog program: the real one, or a script under its name."""
    folder.mkdir()
    if script:
        (folder / program).write_text(f"#!/bin/sh\n{script}\n")
        (folder / program).chmod(0o755)
    elif shutil.which(program):
        (folder / program).symlink_to(shutil.which(program))
    else:
        pytest.skip(f"{program} is not installed (Debian's package has the same name)")
    return {"PATH": str(folder)}


def unanswered(server, wait):
    events = server.events("dialog gave no answer; the prompt is in the inbox")
    return [event for event in events if event["prompt"] == wait.id]


@pytest.mark.parametrize("program", NEXT_CHOICE)
def test_a_real_dialog_answers_only_when_a_choice_is_made(desktop, start_server, tmp_path, program):
    server, step = start_server(env=desktop.env | path_with(tmp_path / "bin", program)), NEXT_CHOICE[program]
    assert f"native ({program} dialogs), because the server is on loopback" in server.output

    # With no inbox open, the dialog is what makes this call wait.
    held = agents.run(server, "desk", f"{calls.FORCE_PUSH} # {HOSTILE}", wait_for_reviewer=False)
    desktop.type(step, step, "Return")
    assert held.result().allowed
    assert calls.decisions(server)[0].actor == "(desktop dialog)"

    question = agents.ask(server, "desk", options=[{"id": "odd", "label": "--help <b>a_b</b> é\u202e"}])
    desktop.type(step, "Return")
    assert question.result().choice == "odd"

    for keys in (["a", "Return"], ["Escape"]):
        stray = agents.run(server, f"stray-{keys[0]}")
        desktop.type(*keys)
        until(lambda stray=stray: unanswered(server, stray))
        assert stray.answer("decline").state == PROMPT_STATE_DECLINED

    elsewhere = agents.run(server, "elsewhere")
    until(desktop.windows)
    elsewhere.answer("decline")
    until(lambda: not desktop.windows(), "the dialog to go away")

    agents.run(server, "at-shutdown")
    until(desktop.windows)
    assert server.stop() == 0
    until(lambda: not desktop.windows(), "the dialog to go away")


def test_a_broken_dialog_approves_nothing_and_sees_no_token(start_server, tmp_path):
    broken = path_with(
        tmp_path / "bin", "zenity", 'echo "saw ${#INTERLOCK_REVIEWER_TOKEN} characters" >&2; exit 0'
    )
    server = start_server("--interaction", "native", env=broken)
    assert "native (zenity dialogs), because --interaction says so" in server.output
    wait = agents.run(server, "desk")
    assert "saw 0 characters" in until(lambda: unanswered(server, wait))[0]["said"]
    wait.answer("approve")
    assert wait.result().allowed


@pytest.mark.parametrize(
    ("settings", "env", "fact"),
    [
        ({"http": Address("0.0.0.0")}, {"SSH_TTY": "/dev/pts/0"}, "the server is not bound to loopback"),
        ({"listen": [Address("::1"), Address("::")]}, {}, "the server is not bound to loopback"),
        ({}, {"SSH_TTY": "/dev/pts/0"}, "the server was started over SSH"),
        ({}, {"DISPLAY": ""}, "neither DISPLAY nor WAYLAND_DISPLAY is set"),
        ({}, {"PATH": ""}, "neither zenity nor kdialog is on the path"),
        ({"interaction": "browse"}, {}, "--interaction says so"),
    ],
)
def test_one_fact_rules_out_dialogs(tmp_path, settings, env, fact):
    usual = {"interaction": "auto", "listen": [Address(path=tmp_path)], "http": Address("localhost")}
    attended = {"DISPLAY": "unused"} | path_with(tmp_path / "bin", "zenity", "exit 1")
    with patch.dict(os.environ, attended, clear=True):
        assert choose_backend(SimpleNamespace(**usual)).program is programs.zenity
        os.environ.update(env)
        backend = choose_backend(SimpleNamespace(**usual | settings))
    assert str(backend).startswith(f"browse (the inbox alone), because {fact}")


def test_a_headless_server_says_why_it_has_no_dialogs(shared_server):
    assert "browse (the inbox alone), because neither DISPLAY" in shared_server.output


def test_native_cannot_be_pinned_without_a_program(tmp_path):
    server = Server(tmp_path, "--interaction", "native", env={"PATH": ""}).launch()
    assert server.process.wait(60) == 1
    assert "install zenity or kdialog" in server.errors


def dialog_for(text, label="Done"):
    question = AckQuestion(text, (AckOption("done", label),))
    prompt = Prompt(id="p-1", session_id="s", question=question, created_at=0, deadline=1)
    return content(card(prompt), "http://inbox/")


def test_an_agents_lines_cannot_pass_for_labels_or_buttons():
    text, choices = dialog_for(f"{HOSTILE}\nSession", label="Later")
    assert text.split("\n")[4:] == ["Question", f"  │ {SHOWN}", "  │ Session", "Session", "  │ s"]
    assert choices == {"1. Later": "done"}


def test_wrapping_drops_nothing():
    long = "é語 x" * 100
    text, _ = dialog_for(long)
    assert long in text.replace("\n  │ ", "")


@pytest.mark.parametrize(
    ("text", "label"),
    [("x" * 5_000, "Done"), ("a" + "\n" * 40 + "b", "Done"), ("Ready?", "y" * 200)],
    ids=len,
)
def test_what_does_not_fit_sends_the_human_to_the_inbox(text, label):
    shown, choices = dialog_for(text, label)
    assert choices == {}
    assert "too long to show here" in shown
    assert "http://inbox/#/prompt?id=p-1" in shown


@pytest.mark.parametrize("program", [programs.osascript, programs.powershell])
def test_text_never_reaches_a_scripts_source(program):
    text, choices = dialog_for(HOSTILE, HOSTILE[:20])
    command, plain = program(text, list(choices)), program("plain", ["1. Done"])
    if program is programs.powershell:
        assert command.argv == plain.argv
        assert json.loads(command.env["INTERLOCK_DIALOG"])["text"] == text
    else:
        assert command.argv == [*plain.argv[:-3], text, "Later", *choices]
    assert not UNSEEN & set(text)


def test_kdialog_is_given_escaped_text():
    assert '<pre align="left">&lt;b&gt;&#92;n</pre>' in programs.kdialog("<b>\\n", []).argv
