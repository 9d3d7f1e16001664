"""`install` and `uninstall` on the settings files of a temp home and project."""

import codecs
import json
import stat
import sys
import tomllib

import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from interlock.agents.settings import json_text
from interlock.cli import main

HOOK_FILES = {
    "claude": (".claude/settings.json", ".claude/settings.json", "PreToolUse"),
    "codex": (".codex/hooks.json", ".codex/hooks.json", "PreToolUse"),
    "gemini": (".gemini/settings.json", ".gemini/settings.json", "BeforeTool"),
    "copilot": (".copilot/hooks/interlock.json", ".github/hooks/interlock.json", "preToolUse"),
    "cursor": (".cursor/hooks.json", ".cursor/hooks.json", "beforeShellExecution"),
    "qwen": (".qwen/settings.json", ".qwen/settings.json", "PreToolUse"),
}
TIMEOUTS = {"gemini": 960_000, "qwen": 60_000}
THEIRS = {
    "théme": "dark ✓",
    "hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}],
        "Stop": [],
    },
    "zebra": [1.50, {}],
}
PRETTY = json.dumps(THEIRS, indent=2, ensure_ascii=False).replace("1.5", "1.50") + "\n"


def run(*arguments, status=0):
    result = CliRunner().invoke(main, [*arguments, *["--no-server"] * (arguments[0] == "install")])
    assert result.exit_code == status, (result.output, result.exception)
    return result.output


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("agent", HOOK_FILES)
@pytest.mark.parametrize("flags", [[], ["--project"]])
def test_it_can_be_repeated_and_undone(agent, flags, home):
    root = home.with_name("project") if flags else home
    run("install", agent, *flags)
    written = files(root)
    *paths, gate = HOOK_FILES[agent]
    (entry,) = json.loads(written[root / paths[bool(flags)]])["hooks"][gate]
    handler = entry.get("hooks", [entry])[0]
    assert handler.get("timeout", handler.get("timeoutSec")) == TIMEOUTS.get(agent, 960)
    assert "matcher" not in entry
    assert any(b'"mcp"' in content for content in written.values())

    assert "already" in run("install", agent, *flags)
    assert files(root) == written
    run("uninstall", agent, *flags)
    assert files(root) == {}
    assert "is not in" in run("uninstall", agent, *flags)


@pytest.mark.parametrize("agent", ["claude", "gemini", "cursor"])
@pytest.mark.parametrize(
    "before",
    [
        PRETTY,
        PRETTY.replace("\n", "\r\n"),
        PRETTY.replace("  ", "\t").strip(),
        codecs.BOM_UTF8.decode() + PRETTY,
        json.dumps(THEIRS, separators=(",", ":")),
        "{}",
        '{"version": 1, "hooks": {}, "mcpServers": {}}\n\n',
    ],
    ids=["plain", "crlf", "tabs", "bom", "compact", "bare", "empty-parts"],
)
def test_everything_else_is_kept_and_restored(agent, before, home):
    path = write(home / HOOK_FILES[agent][0], before)
    path.chmod(0o640)
    run("install", agent)
    after = path.read_bytes().decode()
    remaining = iter(after)
    assert all(character in remaining for character in before)
    assert "interlock-hook" in json.dumps(json.loads(after.encode())["hooks"][HOOK_FILES[agent][2]][-1])
    assert after.count("\r\n") == (after.count("\n") if "\r" in before else 0)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    run("uninstall", agent)
    assert path.read_bytes().decode() == before


def test_new_entries_are_indented_like_the_rest(home):
    path = write(home / ".claude/settings.json", json.dumps(THEIRS, indent=4))
    run("install", "claude")
    assert path.read_text() == json.dumps(json.loads(path.read_text()), indent=4)


def test_a_link_stays_a_link(home):
    real = write(home / "dotfiles/claude.json", PRETTY)
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(real)
    run("install", "claude")
    assert (home / ".claude/settings.json").is_symlink()
    assert "interlock-hook" in real.read_text()


def test_an_old_entry_is_replaced_and_its_neighbours_are_not(home):
    mention = {"type": "command", "command": "echo interlock-hook"}
    group = {"matcher": "Bash", "hooks": [{"type": "command", "command": "interlock-hook claude"}, mention]}
    path = write(home / ".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [group]}}))
    run("install", "claude")
    assert len(json.loads(path.read_text())["hooks"]["PreToolUse"]) == 2
    write(path, json.dumps(json.loads(path.read_text()) | {"added": "since"}))
    run("uninstall", "claude")
    kept = {"hooks": {"PreToolUse": [group | {"hooks": [mention]}]}, "added": "since"}
    assert json.loads(path.read_text()) == kept


@pytest.mark.parametrize(
    "before",
    [
        '# mine\nmodel = "o"  # why\n',
        'model = "o"\r\n\r\n[mcp_servers.docs]\r\ncommand = "d"\r\n[tui]\r\nx = 1',
        '\ufeffmcp_servers = {docs = {command = "d"}}\n',
    ],
)
def test_codexs_toml_is_kept_and_restored(before, home, monkeypatch):
    monkeypatch.setenv("INTERLOCK_AGENT_TOKEN", "secret-value")
    path = write(home / ".codex/config.toml", before)
    run("install", "codex")
    server = tomllib.loads(path.read_text("utf-8-sig"))["mcp_servers"]["interlock"]
    assert server["env_vars"] == ["INTERLOCK_AGENT_TOKEN"]
    assert not any(b"secret-value" in content for content in files(home).values())
    assert "already" in run("install", "codex")
    run("uninstall", "codex")
    assert path.read_bytes().decode() == before


@pytest.mark.parametrize(
    ("agent", "file", "content", "cause"),
    [
        ("hermes", ".hermes/config.yaml", "a: [", "line 1"),
        ("hermes", ".hermes/config.yaml", "mine: &mine {}\nhooks: *mine\n", "anchor"),
        ("opencode", ".config/opencode/plugins/interlock.js", "// mine", "not the plugin"),
        ("gemini", ".gemini/settings.json", '{"a": 1,}', "JSON error"),
        ("claude", ".claude/settings.json", '{\n  // mine\n  "a": 1\n}', "line 2, column 3 has a comment"),
        ("claude", ".claude/settings.json", '{"a": 1,}', "JSON error"),
        ("claude", ".claude/settings.json", "[]", "not a JSON object"),
        ("claude", ".claude/settings.json", '{"hooks": {}, "hooks": {}}', "twice"),
        ("claude", ".claude/settings.json", '{"hooks": null}', "`hooks` should"),
        ("claude", ".claude/settings.json", '{"hooks": {"PreToolUse": {}}}', "`hooks.PreToolUse` should"),
        ("claude", ".claude/settings.json", "{}".encode("utf-16"), "not UTF-8"),
        ("claude", ".claude.json", "{", "JSON error"),
        ("codex", ".codex/config.toml", "model = ", "line 1"),
        ("codex", ".codex/config.toml", "mcp_servers = 1", "table"),
    ],
)
def test_what_cannot_be_parsed_is_refused(agent, file, content, cause, home):
    write(home / file, content)
    before = files(home)
    message = run("install", agent, status=1)
    assert cause in message
    assert file in message
    assert files(home) == before


@pytest.mark.parametrize(
    ("agent", "variable", "expected"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", {"settings.json", ".claude.json"}),
        ("codex", "CODEX_HOME", {"hooks.json", "config.toml"}),
        ("gemini", "GEMINI_CLI_HOME", {".gemini/settings.json"}),
        ("copilot", "COPILOT_HOME", {"hooks/interlock.json", "mcp-config.json"}),
    ],
)
def test_a_moved_settings_folder_is_followed(agent, variable, expected, home, monkeypatch):
    monkeypatch.setenv(variable, str(home / "moved"))
    run("install", agent)
    assert set(files(home)) == {home / "moved" / name for name in expected}


@pytest.mark.parametrize(
    ("command", "is_removed"),
    [
        ("INTERLOCK_HTTP=host:1 interlock-hook cursor 2>&1 || exit 2", True),
        ("timeout 900 uvx --from interlock interlock-hook cursor &> /dev/null", True),
        ("interlock-hook cursor; ./notify.sh", False),
    ],
)
def test_an_entry_written_by_hand_goes_unless_it_runs_something_else(command, is_removed, home):
    file = home / ".cursor/hooks.json"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps({"hooks": {"beforeShellExecution": [{"command": command}]}}))
    run("uninstall", "cursor", status=0 if is_removed else 1)
    assert (command not in file.read_text()) == is_removed


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [(["pi"], "docs/pi.md"), (["vscode"], "install copilot"), (["kimi", "--project"], "leave out --project")],
)
def test_what_cannot_be_installed_says_what_to_do(arguments, advice, home):
    assert advice in run("install", *arguments, status=1)


@pytest.mark.parametrize("agent", [*HOOK_FILES, "opencode"])
def test_a_projects_entries_name_nothing_on_this_machine(agent, home, monkeypatch):
    monkeypatch.setenv("INTERLOCK_HTTP", f"unix:{home}/socket")
    monkeypatch.setenv("INTERLOCK_ADDRESS", "interlock.example.com:7411")
    run("install", agent, "--project")
    written = b"".join(files(home.with_name("project")).values()).decode()
    assert f"interlock-hook {agent} --entry project" in written
    assert "interlock.example.com:7411" in written
    assert str(home.parent) not in written
    assert sys.prefix not in written


@pytest.mark.parametrize("agent", ["kimi", "hermes", "opencode"])
def test_files_that_an_install_made_go_with_it(agent, home):
    run("install", agent)
    assert "already" in run("install", agent)
    run("uninstall", agent)
    assert files(home) == {}


def kept_and_restored(agent, path, before):
    """The file's text while Interlock is installed."""
    write(path, before)
    run("install", agent)
    installed = path.read_bytes().decode()
    remaining = iter(installed)
    assert all(character in remaining for character in before)
    assert "already" in run("install", agent)
    run("uninstall", agent)
    assert path.read_bytes().decode() == before
    return installed.removeprefix("\ufeff")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "before",
    [
        '// mine\n{\n  "url": "http://a/*b*/", /* , } */\n  "last": 1 // why\n}\n',
        '{\n  "hooks": {\n    // none yet\n  },\n  "mcpServers": { /* none */ }\n  // "old": 1,\n}',
        '{"a": 1 // compact\n}',
        '{\n  "hooks": {\n  }\n}',
    ],
)
def test_comments_are_kept_where_the_agent_accepts_them(before, newline, home):
    installed = kept_and_restored("gemini", home / ".gemini/settings.json", before.replace("\n", newline))
    assert "interlock-hook" in str(json_text.parse(installed, allows_comments=True)["hooks"]["BeforeTool"])


@pytest.mark.parametrize(
    "before", ['{\n  "mcp": {\n    "docs": {}, // mine\n  },\n}\n', '{"mcp": {"docs": {} ,}}']
)
def test_opencodes_trailing_commas_are_kept(before, home):
    installed = kept_and_restored("opencode", home / ".config/opencode/opencode.jsonc", before)
    assert json_text.parse(installed, True, True)["mcp"].keys() == {"docs", "interlock"}


@pytest.mark.parametrize(
    "before",
    [
        'default_model = "k"\nhooks = [] # none\n\n[models]\n',
        '[[hooks]]\r\nevent = "Stop"\r\ncommand = "say done"\r\n\r\n[loop_control]\r\nx = 1',
        'hooks = [{event = "Stop", command = "say done"}]\n',
    ],
)
def test_kimis_toml_is_kept_and_restored(before, home):
    installed = tomllib.loads(kept_and_restored("kimi", home / ".kimi/config.toml", before))
    (guard,) = [hook for hook in installed["hooks"] if hook["event"] == "PreToolUse"]
    assert guard["timeout"] == 600
    assert "--wait 570" in guard["command"]


@pytest.mark.parametrize(
    "before",
    [
        "# only a comment\n",
        "\ufeffmodel:\r\n    default: é # why\r\n\r\n# The end",
        "hooks: {}\nmcp_servers: {docs: {command: d}}\nprompt: |\n  two\n  lines\n",
        "hooks:\n  pre_tool_call:\n  - command: lint\n    timeout: 5\n  post_tool_call: []\nlast: 1",
        "hooks: # none yet\nnames: &names [a]\nothers: *names\n",
    ],
)
def test_hermess_yaml_is_kept_and_restored(before, home):
    installed = yaml.safe_load(kept_and_restored("hermes", home / ".hermes/config.yaml", before))
    assert "--wait 270" in installed.pop("hooks")["pre_tool_call"][-1]["command"]
    assert "mcp" in installed.pop("mcp_servers")["interlock"]["args"]
    assert installed.items() <= (yaml.safe_load(before) or {}).items()


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"\\]},\n é', max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text("ab}", max_size=2), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(VALUES, max_size=3), VALUES, st.sampled_from([None, 1, 4, "\t"]))
def test_an_edit_to_json_text_changes_only_its_value(items, value, indent):
    before = json.dumps({"list": items, "last": value}, indent=indent)
    after = json_text.append(before, ["list"], None, value)
    assert json.loads(after) == {"list": [*items, value], "last": value}
    assert json_text.remove(after, ["list", len(items)]) == before
    assert json.loads(json_text.remove(after, ["list", 0]))["list"] == [*items, value][1:]
