"""A whole policy, built from the text of its files."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath
from posixpath import basename
from typing import Any, NamedTuple

import msgspec

from interlock.model.gates import QUALIFIED_GATE_ID, TAMPER, Gate
from interlock.model.requests import Request
from interlock.policy import warming
from interlock.policy.built_in import all_packs, option_tables
from interlock.policy.layers import NamedLayer, Reach, reach, stack
from interlock.policy.prefilter import Prefilter
from interlock.policy.rule_set import RuleSet
from interlock.policy.rules import Rule
from interlock.policy.schema import PolicyFile, Section, decode, parse_toml
from interlock.policy.settings import DiskSettings, RunSettings, Timeouts

_KEPT_POLICIES = 256
"""How many built policies are kept. One is built for each mix of sections that calls reach."""
_SQLITE_SIDE_FILES = ("-wal", "-shm", "-journal")
_WIDE_FOLDERS = ("!/", "!/home", "!/Users", "!~")
"""Deleting one of these is no attempt on Interlock in particular, and is held under a gate of its own."""
_REVISION_LENGTH = 12


@dataclass(frozen=True, slots=True)
class SourceFile:
    path: str
    text: str


class Source(NamedTuple):
    """All that a policy is built from."""

    files: tuple[SourceFile, ...]
    """Each file comes after those that it includes, so the main one is last."""
    protected: tuple[str, ...]
    """The absolute paths of this service's own files and folders, which no agent may change."""
    private: tuple[str, ...] = ()
    """Those among them that hold its state, which no agent may read either."""


@dataclass(frozen=True, slots=True)
class Policy:
    revision: str
    """A digest of all that the policy says, built-in packs included."""
    gates: Mapping[str, Gate]
    rules: RuleSet
    prefilter: Prefilter | None
    protected_branches: tuple[str, ...]
    disk: DiskSettings
    timeouts: Timeouts
    run: RunSettings
    source: Source
    sections: tuple[Section, ...]
    """The sections that `for_request` has yet to apply."""
    reaches: tuple[Reach, ...] | None
    """How each section was applied, in a policy that `for_request` gave."""

    @property
    def watched_gates(self) -> list[str]:
        """The gates that are in watch mode for every call, or in some section."""
        variants = [self]
        for section in self.sections:
            only_this = tuple(Reach.FULL if other is section else Reach.NONE for other in self.sections)
            variants.append(build(self.source, only_this))
        return sorted({gate.id for variant in variants for gate in variant.gates.values() if gate.watch})

    def gate(self, gate_id: str) -> Gate | None:
        """The gate that `gate_id` names, whatever its qualifier."""
        found = QUALIFIED_GATE_ID.fullmatch(gate_id)
        return self.gates.get(found["id"]) if found else None

    def for_request(self, request: Request) -> "Policy":
        """This policy with the sections applied that reach the request's project, requester and groups."""
        if not self.sections:
            return self
        return build(self.source, tuple(reach(section, request) for section in self.sections))

    def warm_up(self) -> None:
        """Compile now what the first calls would, so that a new server starts at its full speed."""
        warming.warm_up(self.rules, self.gates, self.prefilter)

    def __reduce__(self) -> tuple[Callable[..., "Policy"], tuple[object, ...]]:
        """Another process is sent the source, and builds the policy from it once."""
        return build, (self.source, self.reaches)


@lru_cache(maxsize=_KEPT_POLICIES)
def build(source: Source, reaches: tuple[Reach, ...] | None) -> Policy:
    """Build a policy that the loader has checked. With no `reaches`, no section is applied."""
    files = [decode(file.text) for file in source.files]
    sections = tuple(section for file in files for section in file.sections)
    stacked = stack(named_layers(source, files, reaches or (Reach.NONE,) * len(sections)))
    tables = option_tables([*all_packs().values(), *files])
    takes_shortcuts = all(file.prefilter for file in files)
    all_rules = [*stacked.rules, *_own_files_rules(source.protected), *_own_state_rules(source.private)]
    rules = RuleSet(all_rules, stacked.exceptions, tables, takes_shortcuts=takes_shortcuts)
    prefilter = None
    if takes_shortcuts:
        prefilter = Prefilter(rules, protects_branches=bool(stacked.protected_branches))
    return Policy(
        revision=_revision(files),
        gates=stacked.gates,
        rules=rules,
        prefilter=prefilter,
        protected_branches=tuple(stacked.protected_branches),
        disk=stacked.disk,
        timeouts=msgspec.convert(_merged_table(source, "timeouts"), Timeouts),
        run=msgspec.convert(_merged_table(source, "run"), RunSettings),
        source=source,
        sections=sections if reaches is None else (),
        reaches=reaches,
    )


def named_layers(source: Source, files: list[PolicyFile], reaches: tuple[Reach, ...]) -> list[NamedLayer]:
    """Every file, and then every section, so that a section outranks what is said for all calls."""
    layers = [
        NamedLayer(basename(file.path) or "the policy file", content)
        for file, content in zip(source.files, files, strict=True)
    ]
    sections = (section for file in files for section in file.sections)
    for section, section_reach in zip(sections, reaches, strict=True):
        layers.append(NamedLayer(f"section {section.name}", section, section_reach))
    return layers


def _merged_table(source: Source, key: str) -> dict[str, Any]:
    """A table of settings, with each key from the last file that gives it."""
    merged: dict[str, Any] = {}
    for file in source.files:
        merged |= parse_toml(file.text).get(key, {})
    return merged


def _revision(files: list[PolicyFile]) -> str:
    content = msgspec.json.encode([all_packs(), files], order="sorted")
    return hashlib.sha256(content).hexdigest()[:_REVISION_LENGTH]


def _own_files_rules(protected: tuple[str, ...]) -> list[Rule]:
    if not protected:
        return []
    rule = Rule(
        gate=TAMPER,
        writes=(*_with_all_parts(protected), *_WIDE_FOLDERS),
        reason="{} is Interlock's own state or policy",
        alternative="interlock doctor",
        matches=(),
        ignores=(),
    )
    return [rule]


def _own_state_rules(private: tuple[str, ...]) -> list[Rule]:
    """A search from a folder above the state is let through, since that folder may be the project."""
    if not private:
        return []
    above = {str(folder) for path in private for folder in PurePosixPath(path).parents}.difference(private)
    rule = Rule(
        gate=TAMPER,
        reads=(*_with_all_parts(private), *(f"!{folder}" for folder in sorted(above))),
        reason="{} is Interlock's own state",
        alternative="interlock doctor",
        matches=(),
        ignores=(),
    )
    return [rule]


def _with_all_parts(paths: tuple[str, ...]) -> list[str]:
    """Patterns for each path, whether it is a file, a SQLite database or a folder."""
    return [path.rstrip("/") + ending for path in paths for ending in ("", *_SQLITE_SIDE_FILES, "/**")]
