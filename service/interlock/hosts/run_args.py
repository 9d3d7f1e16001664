"""The arguments that run one step of a piece of work in Pi."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import msgspec

from interlock.model import fields
from interlock.policy.settings import Model, RunSettings
from interlock.present.quoting import quoted

MAX_INSTRUCTION = 1 << 20
MAX_SESSION_ID = 200
"""Pi puts the id in a file name, after a timestamp."""
_PI_SESSION_ID = re.compile(r"[A-Za-z0-9._-]+")


class RunTier(StrEnum):
    ARCHITECT = "architect"
    PLANNER = "planner"
    WORKER = "worker"
    VERIFIER = "verifier"


@dataclass(frozen=True, slots=True, kw_only=True)
class RunSpec:
    tier: RunTier | None
    issue: str
    stage: str
    instruction: str
    worktree: str
    skills: Sequence[str] = ()
    inputs: Sequence[str] = ()
    run_id: str = ""


@dataclass(frozen=True, slots=True)
class RunArgs:
    argv: tuple[str, ...]
    session_id: str
    model: str
    cwd: str


def build_run_args(spec: RunSpec, settings: RunSettings, overrides: Mapping[str, Model]) -> RunArgs:
    tiers = ", ".join(RunTier)
    if spec.tier is None:
        raise fields.invalid(f"`spec.tier` is unset; choose one of {tiers}")
    for tier, override in overrides.items():
        if tier not in list(RunTier):
            raise fields.invalid(f"`overrides` names {quoted(tier)}; its keys are {tiers}")
        _check_override(tier, override)
    chosen: Model = overrides.get(spec.tier) or getattr(settings, spec.tier)
    model = f"{chosen.provider}/{chosen.model}:{chosen.thinking}"
    session_id = _session_id(settings.prefix, spec, spec.tier)
    files = [
        f"@{fields.required(f'spec.{field}', path, fields.MAX_PATH)}"
        for field, paths in (("skills", spec.skills), ("inputs", spec.inputs))
        for path in paths
    ]
    instruction = fields.required("spec.instruction", spec.instruction, MAX_INSTRUCTION)
    # Pi reads a leading `-` as an option and `@` as a file, even after `--`. A space before it stops both.
    if instruction.startswith(("-", "@")):
        instruction = f" {instruction}"
    argv = ("-p", "--mode", "json", "--model", model, "--session-id", session_id, *files, instruction)
    return RunArgs(argv, session_id, model, fields.optional("spec.worktree", spec.worktree, fields.MAX_PATH))


def _session_id(prefix: str, spec: RunSpec, tier: RunTier) -> str:
    parts = {"issue": spec.issue, "run_id": spec.run_id, "stage": spec.stage}
    if not spec.run_id:
        del parts["run_id"]
    for field, part in parts.items():
        if not _PI_SESSION_ID.fullmatch(fields.required(f"spec.{field}", part, MAX_SESSION_ID)):
            raise fields.invalid(
                f"`spec.{field}` is {quoted(part)}; Pi's session ids take only letters, digits and ._-"
            )
    return fields.required("session id", "-".join((prefix, *parts.values(), tier)), MAX_SESSION_ID)


def _check_override(tier: str, override: Model) -> None:
    try:
        msgspec.convert(msgspec.structs.asdict(override), Model)
    except msgspec.ValidationError:
        raise fields.invalid(
            f"the override for `{tier}` needs a provider, a model and a thinking level,"
            " with no spaces and no leading `-`"
        ) from None
