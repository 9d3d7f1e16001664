"""Stacking the layers of a policy: the built-in packs, included files, the main file, then sections."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from fnmatch import fnmatchcase

import msgspec

from interlock.model.gates import TAMPER, Gate, Tier
from interlock.model.paths import home_of, resolve
from interlock.model.requests import Request
from interlock.policy.built_in import CORE, PACKS, all_packs, pack
from interlock.policy.rules import Exemption, Rule
from interlock.policy.schema import GateSettings, Layer, Section
from interlock.policy.settings import DiskSettings


class Reach(Enum):
    """How a layer bears on a call."""

    NONE = auto()
    MAYBE = auto()
    """The call may belong to one of the section's projects. The layer can then tighten, but not loosen."""
    FULL = auto()


@dataclass(frozen=True, slots=True)
class NamedLayer:
    name: str
    content: Layer
    reach: Reach = Reach.FULL


@dataclass(slots=True)
class Stack:
    """What some layers say together."""

    gates: dict[str, Gate] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    exceptions: list[Exemption] = field(default_factory=list)
    protected_branches: list[str] = field(default_factory=list)
    disk: DiskSettings = field(default_factory=DiskSettings)


def reach(section: Section, request: Request) -> Reach:
    if section.requesters and not _any_match([request.requester], section.requesters):
        return Reach.NONE
    if section.groups and not _any_match(request.groups, section.groups):
        return Reach.NONE
    if not section.projects:
        return Reach.FULL
    project = request.project or request.cwd
    if not project:
        return Reach.MAYBE
    if _is_in_projects(project, section.projects, request.home):
        return Reach.FULL
    if request.cwd and _is_in_projects(request.cwd, section.projects, request.home):
        return Reach.MAYBE
    return Reach.NONE


def _any_match(names: Iterable[str], globs: Sequence[str]) -> bool:
    return any(fnmatchcase(name, glob) for name in names for glob in globs)


def _is_in_projects(folder: str, globs: Sequence[str], home: str) -> bool:
    """A glob names a folder and all below it. It matches at any depth unless it starts with `/` or `~/`."""
    folder = resolve("/", folder)
    for glob in globs:
        if glob.startswith("~/"):
            glob = (home or home_of(folder)).rstrip("/") + glob[1:]
        elif not glob.startswith("/"):
            glob = f"*/{glob}"
        root = glob.removesuffix("/**").rstrip("/")
        if fnmatchcase(f"{folder}/", f"{root}/*"):
            return True
    return False


def stack(layers: Sequence[NamedLayer]) -> Stack:
    """Apply `layers`, in order, over the built-in packs."""
    in_force = [layer for layer in layers if layer.reach is not Reach.NONE]
    switches = _pack_switches(in_force)
    result = Stack(rules=[rule for name, is_on in switches.items() if is_on for rule in pack(name).rules])
    for layer in in_force:
        content = layer.content
        result.rules += content.rules
        result.protected_branches += content.protected_branches
        if layer.reach is Reach.FULL:
            result.exceptions += content.exceptions
        if content.disk and (layer.reach is Reach.FULL or not content.disk.clear):
            result.disk = content.disk

    result.gates = _built_in_gates(switches, raised={rule.gate for rule in result.rules})
    for layer in layers:
        _apply_gates(layer, result.gates)
    return result


def _pack_switches(layers: Sequence[NamedLayer]) -> dict[str, bool]:
    switches = {CORE: True} | PACKS
    for layer in layers:
        for name, is_on in layer.content.packs.items():
            if is_on or layer.reach is Reach.FULL:
                switches[name] = is_on
    return switches


def _built_in_gates(switches: dict[str, bool], raised: set[str]) -> dict[str, Gate]:
    """The gates of a pack that is off are off too, unless a rule that is in force raises them."""
    gates = {}
    for name, content in all_packs().items():
        for gate_id, settings in content.gate_settings().items():
            gate = _changed(Gate(gate_id, Tier.OFF, ""), settings, layer_name="")
            is_in_use = switches[name] or gate_id in raised
            gates[gate_id] = gate if is_in_use else replace(gate, tier=Tier.OFF)
    return gates


def _apply_gates(layer: NamedLayer, gates: dict[str, Gate]) -> None:
    """A gate that only some calls have is off for the others."""
    settings_by_gate = layer.content.gate_settings()
    for gate_id, settings in settings_by_gate.items():
        gates.setdefault(gate_id, Gate(gate_id, Tier.OFF, settings.default or ""))
    if layer.reach is Reach.NONE:
        return
    for gate_id, before in gates.items():
        after = before
        if layer.content.watch is not None and gate_id != TAMPER:
            after = replace(after, watch=layer.content.watch)
        if gate_id in settings_by_gate:
            after = _changed(after, settings_by_gate[gate_id], layer.name)
        gates[gate_id] = after if layer.reach is Reach.FULL else _stricter(before, after)


def _changed(gate: Gate, settings: GateSettings, layer_name: str) -> Gate:
    given = {name: value for name, value in msgspec.structs.asdict(settings).items() if value is not None}
    if settings.tier is not None:
        given["layer"] = layer_name
    return replace(gate, **given)


def _stricter(before: Gate, after: Gate) -> Gate:
    """Each setting from whichever gate makes it harder to pass."""
    tiered = after if after.tier.is_stricter_than(before.tier) else before
    return replace(
        tiered,
        approvers=before.approvers or after.approvers,
        approvals=max(before.approvals, after.approvals),
        self_approval=before.self_approval and after.self_approval,
        standing=before.standing and after.standing,
        watch=before.watch and after.watch,
    )
