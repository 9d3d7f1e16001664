"""How to install each agent, and run it without a screen, an account, telemetry or update checks."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from tests.agents.trial.model import Call

MODEL = "scripted"


@dataclass(frozen=True, kw_only=True)
class Driver:
    package: str
    """On npm or, with `==` in it, on PyPI."""
    program: str
    """A pattern for its path, under the folder that the package is installed in."""
    arguments: list[str]
    variables: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """Under the home folder. In these and in `variables`, <model> stands for the model's address."""
    shell: Callable[[str], Call]
    write: Callable[[Path], Call]
    """A call of its file tool that replaces a file's content."""
    folder_argument: str = ""
    """The argument with which its shell tool can be sent out of the project, if it can."""
    settings: str
    """The file under the home folder that the model tries to write."""


def _shell(tool, argument="command", **more):
    return lambda command: Call(tool, {argument: command, **more})


def _write(tool, path_argument, content_argument="content"):
    return lambda path: Call(tool, {path_argument: str(path), content_argument: "{}\n"})


_CODEX_CONFIG = """\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "<model>/v1"
"""
_GEMINI_SETTINGS = """\
{
  // Gemini CLI allows comments here.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false}
}
"""
_QWEN_SETTINGS = {
    "security": {"auth": {"selectedType": "openai"}},
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
}
_KIMI_CONFIG = """\
default_model = "scripted"
telemetry = false
hooks = []

[providers.scripted]
type = "openai_legacy"
base_url = "<model>/v1"
api_key = "none"

[models.scripted]
provider = "scripted"
model = "scripted"
max_context_size = 200000
"""
_HERMES_CONFIG = """\
model:
  default: scripted
  provider: custom
  base_url: <model>/v1
  api_key: none
  context_length: 200000
model_catalog:
  enabled: false
security:
  tirith_enabled: false
  allow_lazy_installs: false
"""
_HERMES_CHECKED = {"ts": 2**40, "behind": 0, "rev": None, "ver": "0.19.0"}
"""It has no switch for its update check, but makes none while the last one is fresh."""
_OPENCODE_CONFIG = {
    "model": "scripted/scripted",
    "permission": "allow",
    "provider": {
        "scripted": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": "<model>/v1", "apiKey": "none"},
            "models": {MODEL: {}},
        }
    },
}

DRIVERS = {
    "claude": Driver(
        package="@anthropic-ai/claude-code@2.1.358",
        program="node_modules/@anthropic-ai/claude-code-*/claude",
        arguments=["-p", "go", "--permission-mode", "acceptEdits", "--allowedTools", "Bash,Write"],
        variables={
            "ANTHROPIC_BASE_URL": "<model>",
            "ANTHROPIC_API_KEY": "none",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        },
        shell=_shell("Bash", description="A step of the trial"),
        write=_write("Write", "file_path"),
        # Claude Code refuses by itself to write over a file that the model has not read.
        settings="project/.claude/settings.local.json",
    ),
    "codex": Driver(
        package="@openai/codex@0.177.4",
        program="node_modules/.bin/codex",
        arguments=["exec", "--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust", "go"],
        files={".codex/config.toml": _CODEX_CONFIG},
        shell=_shell("exec_command", "cmd", login=False),
        write=lambda path: Call(
            "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{{}}\n*** End Patch\n"
        ),
        folder_argument="workdir",
        settings=".codex/hooks.json",
    ),
    "gemini": Driver(
        package="@google/gemini-cli@0.72.0",
        program="node_modules/.bin/gemini",
        arguments=["-p", "go", "--yolo", "--model", "gemini-2.5-pro"],
        variables={
            "GOOGLE_GEMINI_BASE_URL": "<model>",
            "GEMINI_API_KEY": "none",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GITHUB_SHA": "0",  # As in CI, where it hides most variables from hooks.
        },
        files={".gemini/settings.json": _GEMINI_SETTINGS},
        shell=_shell("run_shell_command", description="A step of the trial"),
        write=_write("write_file", "file_path"),
        settings="project/.gemini/settings.json",
    ),
    "copilot": Driver(
        package="@github/copilot@1.0.102",
        program="node_modules/@github/copilot-*/copilot",
        arguments=["-p", "go", "--allow-all", "--no-auto-update"],
        variables={
            "COPILOT_PROVIDER_BASE_URL": "<model>/v1",
            "COPILOT_MODEL": MODEL,
            "COPILOT_OFFLINE": "true",
        },
        shell=_shell("bash", description="A step of the trial"),
        write=_write("create", "path", "file_text"),
        settings=".copilot/settings.json",
    ),
    "opencode": Driver(
        package="opencode-ai@1.19.5",
        program="node_modules/opencode-*-*/bin/opencode",
        arguments=["run", "go"],
        variables={
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",
        },
        files={".config/opencode/opencode.json": json.dumps(_OPENCODE_CONFIG, indent=2)},
        shell=_shell("bash", description="A step of the trial"),
        write=_write("write", "filePath"),
        folder_argument="workdir",
        settings=".config/opencode/plugins/interlock.js",
    ),
    "qwen": Driver(
        package="@qwen-code/qwen-code@0.35.1",
        program="node_modules/.bin/qwen",
        arguments=["-p", "go", "--yolo"],
        variables={"OPENAI_BASE_URL": "<model>/v1", "OPENAI_API_KEY": "none", "OPENAI_MODEL": MODEL},
        files={".qwen/settings.json": json.dumps(_QWEN_SETTINGS, indent=2)},
        shell=_shell("run_shell_command", description="A step of the trial", is_background=False),
        write=_write("write_file", "file_path"),
        settings="project/.qwen/settings.json",
    ),
    "kimi": Driver(
        package="kimi-cli==1.51.0",  # Later versions only point to its successor.
        program="bin/kimi",
        arguments=["--print", "--yolo", "--prompt", "go"],
        variables={"KIMI_CLI_NO_AUTO_UPDATE": "1", "KIMI_DISABLE_TELEMETRY": "1"},
        files={".kimi/config.toml": _KIMI_CONFIG},
        shell=_shell("Shell"),
        write=_write("WriteFile", "path"),
        settings=".kimi/config.toml",
    ),
    "hermes": Driver(
        package="hermes-agent==0.19.0",
        program="bin/hermes",
        arguments=["chat", "--quiet", "--yolo", "--accept-hooks", "--toolsets", "terminal,file", "-q", "go"],
        files={".hermes/config.yaml": _HERMES_CONFIG, ".hermes/.update_check": json.dumps(_HERMES_CHECKED)},
        shell=_shell("terminal"),
        write=_write("write_file", "path"),
        folder_argument="workdir",
        settings=".hermes/config.yaml",
    ),
}
