"""A `package.json`: its scripts, and the packages of its workspace."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from interlock.model.effects import ScriptLine
from interlock.model.facts import FilesMatching, Paths
from interlock.model.paths import is_within, resolve
from interlock.readers.inspector import Inspector
from interlock.readers.invocation import Invocation
from interlock.readers.programs.scripts.sources import Source, folders_upward, read_source

_PNPM_PACKAGES = re.compile(r"^packages:(.*(?:\n(?:[ \t#-].*)?)*)", re.MULTILINE)
_YAML_ITEM = re.compile(r"#.*|(!?[\w.*][^\s'\",\]#]*)")


@dataclass(frozen=True, slots=True)
class Package:
    source: Source
    name: str
    scripts: dict[str, str]
    workspaces: list[str]
    """Globs for the folders of its workspace's packages."""

    def line_of(self, script: str) -> ScriptLine | None:
        text = self.source.text
        key = re.compile(rf'"{re.escape(script)}"\s*:').search(text, max(text.find('"scripts"'), 0))
        return self.source.line(text.count("\n", 0, key.start() if key else 0) + 1, self.scripts[script])


class Manifests:
    """Finds the packages that one run of a package manager may use."""

    def __init__(self, invocation: Invocation, inspector: Inspector) -> None:
        self._invocation = invocation
        self._inspector = inspector

    def nearest(self, folder: str) -> Package | None:
        return next(iter(self._upward(folder)), None)

    def root(self, folder: str) -> Package | None:
        """The package whose workspace `folder` is in."""
        return next((package for package in self._upward(folder) if self._globs(package)), None)

    def members(self, folder: str, selectors: list[str]) -> Iterator[Package]:
        """The packages of the workspace around `folder` that a selector names, or all if there is none."""
        root = self.root(folder)
        if root is None or not self._inspector.sees_disk or self._invocation.site.is_remote:
            return
        globs = self._globs(root)
        excluded = [resolve(root.source.folder, glob[1:]) for glob in globs if glob.startswith("!")]
        paths: list[str] = []
        for glob in globs:
            if not glob.startswith("!"):
                pattern = f"{glob.removeprefix('./').rstrip('/')}/package.json"
                answer = self._inspector.ask(FilesMatching(place=root.source.folder, pattern=pattern))
                paths += answer.paths if isinstance(answer, Paths) else []
        for package in filter(None, map(self._read, dict.fromkeys(paths))):
            is_excluded = any(fnmatchcase(package.source.folder, glob) for glob in excluded)
            if not is_excluded and _is_selected(package, selectors, folder):
                yield package

    def _upward(self, folder: str) -> list[Package]:
        folders = folders_upward(folder, self._invocation.site.project)
        return [package for each in folders if (package := self._read(f"{each}/package.json"))]

    def _globs(self, package: Package) -> list[str]:
        source = read_source(
            f"{package.source.folder}/pnpm-workspace.yaml", self._invocation, self._inspector
        )
        listed = _PNPM_PACKAGES.search(source.text) if source else None
        return [glob for glob in _YAML_ITEM.findall(listed[1]) if glob] if listed else package.workspaces

    def _read(self, path: str) -> Package | None:
        source = read_source(path, self._invocation, self._inspector)
        if source is None:
            return None
        try:
            manifest = json.loads(source.text, strict=False)
        except (ValueError, RecursionError):
            return None  # The package manager would run nothing.
        workspaces = _field(manifest, "workspaces", list) or _field(
            _field(manifest, "workspaces", dict), "packages", list
        )
        scripts = {
            name: text for name, text in _field(manifest, "scripts", dict).items() if isinstance(text, str)
        }
        globs = [glob for glob in workspaces if isinstance(glob, str)]
        return Package(source, _field(manifest, "name", str), scripts, globs)


def _field(table: object, key: str, kind: type) -> Any:
    """A JSON object's value, or an empty one of that kind."""
    value = table.get(key) if isinstance(table, dict) else None
    return value if isinstance(value, kind) else kind()


def _is_selected(package: Package, selectors: list[str], folder: str) -> bool:
    wanted = [selector for selector in selectors if not selector.startswith("!")]
    if any(_names(selector[1:], package, folder) for selector in selectors if selector.startswith("!")):
        return False
    return not wanted or any(_names(selector, package, folder) for selector in wanted)


def _names(selector: str, package: Package, folder: str) -> bool:
    """A selector is a package's name, with or without its scope, or its folder. Either may be a glob."""
    if "..." in selector or selector.startswith("["):
        return True  # It also picks dependencies, dependents or whatever has changed.
    selector = selector.strip("{}")
    if fnmatchcase(package.name, selector) or fnmatchcase(package.name.rpartition("/")[2], selector):
        return True
    path = resolve(folder, selector)
    return is_within(package.source.folder, path) or fnmatchcase(package.source.folder, path)
