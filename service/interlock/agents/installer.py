"""Adding Interlock to an agent's settings, and taking it out again."""

import sys
from pathlib import Path

import click
import msgspec
from filelock import FileLock

from interlock.agents.agent import Agent
from interlock.agents.settings import entries
from interlock.agents.settings.files import replace_file
from interlock.agents.settings.layout import Layout, Target

_Receipts = dict[str, list[list[str]]]
"""For each file, the keys that installs have added to it."""


def project_root() -> Path:
    """The top of the repository that holds the current folder, or else that folder."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if folder != Path.home() and (folder / ".git").exists():
            return folder
    return here


def layout_of(agent: Agent, project: Path | None = None) -> Layout:
    """The layout of an agent that the hook can be installed in, for this project or for the user."""
    if agent.layout is None:
        raise click.ClickException(agent.instead_of_install)
    if sys.platform == "win32":
        raise click.ClickException("the hook needs Linux or macOS; on Windows, run the agent in WSL")
    if project and not agent.layout.has_project_settings:
        raise click.ClickException(f"{agent.title} reads no hooks from a project; leave out --project")
    if project == Path.home():
        raise click.ClickException("your home folder is not a project; leave out --project, or go to one")
    return agent.layout


class Change:
    """Edits to an agent's files. Making one checks them all, and nothing is written until `save`.

    With no target, the edits remove Interlock.
    """

    def __init__(self, agent: Agent, project: Path | None, state_dir: Path, target: Target | None) -> None:
        layout, is_shared = layout_of(agent, project), project is not None
        files = layout.files(project)
        self._receipts = state_dir / "installed.json"
        self._documents = {path: layout.open(path) for path in files}
        receipts = self._read_receipts()
        for path, document in self._documents.items():
            document.added = receipts.get(str(path), [])
        hooks = layout.hook_entries(agent.name, agent.events, target, is_shared) if target else {}
        tools = layout.tools_entry(target, is_shared) if target else None
        entries.set_hooks(layout, self._documents[files.hooks], hooks)
        entries.set_tools(layout, self._documents[files.tools], tools)

    def save(self) -> list[Path]:
        """Return the files that have changed."""
        changed = [path for path, document in self._documents.items() if document.save()]
        if changed:
            self._receipts.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._receipts.with_suffix(".lock")):
                receipts = self._read_receipts()
                receipts |= {str(path): document.added for path, document in self._documents.items()}
                kept = {path: added for path, added in receipts.items() if added}
                replace_file(self._receipts, msgspec.json.encode(kept))
        return changed

    def _read_receipts(self) -> _Receipts:
        try:
            return msgspec.json.decode(self._receipts.read_bytes(), type=_Receipts)
        except (OSError, msgspec.DecodeError):
            return {}
