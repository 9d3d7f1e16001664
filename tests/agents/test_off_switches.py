"""`doctor` notices each agent's own way of switching hooks off."""

import json

import pytest
from click.testing import CliRunner

from interlock import agents
from interlock.agents.installer import project_root
from interlock.agents.settings.entries import installed_hooks
from interlock.agents.settings.layout import WAITING_STATUS
from interlock.cli import main

ALL_OFF = {"disableAllHooks": True}


def switches(name):
    layout = agents.named(name).layout
    file = layout.files(None).hooks
    guard = next(
        hook for hook in installed_hooks(layout, layout.open(file)) if "--entry" in str(hook.handler)
    )
    return " ".join(layout.off_switches(project_root(), file, guard))


@pytest.mark.parametrize(
    ("agent", "file", "content"),
    [
        ("claude", "project/.claude/settings.local.json", ALL_OFF),
        ("claude", "project/.claude/settings.json", {"env": {"CLAUDE_CODE_SIMPLE": "1"}}),
        ("codex", "project/.codex/config.toml", "[features]\nhooks = false\n"),
        ("gemini", "project/.gemini/settings.json", '// mine\n{"hooksConfig": {"enabled": false}}'),
        ("gemini", "project/.gemini/settings.json", {"hooksConfig": {"disabled": [WAITING_STATUS]}}),
        ("copilot", "project/.github/copilot/settings.json", ALL_OFF),
        ("copilot", "project/.github/copilot/settings.local.json", ALL_OFF),
        ("copilot", "home/.copilot/settings.json", '// mine\n{"disableAllHooks": true,}'),
        ("qwen", "project/.qwen/settings.json", ALL_OFF),
        ("qwen", "project/.qwen/settings.json", {"hooks": {"disabled": ["interlock"]}}),
    ],
)
def test_a_setting_is_noticed(agent, file, content, home):
    CliRunner().invoke(main, ["install", agent, "--no-server"], catch_exceptions=False)
    path = home.parent / file
    assert str(path) not in switches(agent)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    assert str(path) in switches(agent)


@pytest.mark.parametrize(
    ("agent", "variable"),
    [
        ("claude", "CLAUDE_CODE_SAFE_MODE"),
        ("qwen", "QWEN_CODE_SIMPLE"),
        ("hermes", "HERMES_SAFE_MODE"),
        ("opencode", "OPENCODE_PURE"),
    ],
)
def test_a_variable_is_noticed(agent, variable, home, monkeypatch):
    CliRunner().invoke(main, ["install", agent, "--no-server"], catch_exceptions=False)
    monkeypatch.setenv(variable, "0")
    assert variable not in switches(agent)
    monkeypatch.setenv(variable, "1")
    assert variable in switches(agent)
