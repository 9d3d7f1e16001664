"""Adding Interlock to an agent's settings, and taking it out again."""

import os
import sys
from pathlib import Path

import click
import msgspec
from filelock import FileLock

from interlock.cli.agents.catalog import DEFAULT_GRPC, Agent, Target
from interlock.cli.agents.documents import Document, JsonDocument, TomlDocument
from interlock.cli.daemon import Daemon
from interlock.cli.files import replace_file
from interlock_hook import DEFAULT_ADDRESS

_Receipts = dict[str, list[list[str]]]


def find_target(state_dir: Path, autostart: bool = True) -> Target:
    """The addresses in the environment, or else the background server's, or else the usual ones."""
    launch = Daemon(state_dir).last_launch
    return Target(
        state_dir.absolute(),
        os.environ.get("INTERLOCK_HTTP", "").strip() or (launch.http if launch else DEFAULT_ADDRESS),
        os.environ.get("INTERLOCK_ADDRESS", "").strip() or (launch.grpc if launch else DEFAULT_GRPC),
        autostart,
    )


class Change:
    """Edits to an agent's files. Making one checks them all, and nothing is written until `save`.

    With no target, the edits remove Interlock.
    """

    def __init__(self, agent: Agent, project: Path | None, state_dir: Path, target: Target | None) -> None:
        if sys.platform == "win32":
            raise click.ClickException("the hook needs Linux or macOS; on Windows, run the agent in WSL")
        if project == Path.home():
            raise click.ClickException("your home folder is not a project; leave out --project, or go to one")
        self._receipts = state_dir / "installed.json"
        receipts = self._read_receipts()
        hooks_file, mcp_file = agent.files(project)
        hooks = JsonDocument(hooks_file, receipts.get(str(hooks_file), []))
        hooks.set_hooks(agent, agent.hook_entries(target, "project" if project else "user") if target else {})
        self._documents: list[Document] = [hooks]
        if mcp_file != hooks_file:
            kind = TomlDocument if mcp_file.suffix == ".toml" else JsonDocument
            self._documents.append(kind(mcp_file, receipts.get(str(mcp_file), [])))
        self._documents[-1].set_server(agent.mcp_entry(target) if target else None)

    def save(self) -> list[Path]:
        """Return the files that have changed."""
        changed = [document.path for document in self._documents if document.save()]
        if changed:
            self._receipts.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._receipts.with_suffix(".lock")):
                receipts = self._read_receipts() | {str(d.path): d.added for d in self._documents}
                replace_file(self._receipts, msgspec.json.encode({k: v for k, v in receipts.items() if v}))
        return changed

    def _read_receipts(self) -> _Receipts:
        try:
            return msgspec.json.decode(self._receipts.read_bytes(), type=_Receipts)
        except (OSError, msgspec.DecodeError):
            return {}
