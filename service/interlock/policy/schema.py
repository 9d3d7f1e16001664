"""What a policy file may hold, and reading TOML into it."""

import re
import tomllib
import unicodedata
from typing import Annotated, Any

import msgspec

from interlock.model.gates import Tier
from interlock.policy.form_problems import form_problems
from interlock.policy.rules import Exemption, Prose, Rule
from interlock.policy.settings import DiskSettings, RunSettings, Table, Timeouts

MAX_APPROVALS = 10

Word = Annotated[str, msgspec.Meta(pattern=r"^\S(?:.*\S)?\Z", max_length=4_096)]
"""Text on one line, with no space around it."""

_CODE_FENCE = re.compile(r"\A\ufeff?\s*```|```\s*\Z")
_WORD_PROCESSOR_MARKS = re.compile("[\u201c\u201d\u2018\u2019\u00a0]")


class PolicyError(Exception):
    """A policy cannot be used. Each problem gives a place in a file and the fix."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class GateSettings(Table, frozen=True):
    """The fields of a `Gate`. One that is left out keeps the value that it had."""

    tier: Tier | None = None
    default: Prose | None = None
    approvers: tuple[Word, ...] | None = None
    approvals: Annotated[int, msgspec.Meta(ge=1, le=MAX_APPROVALS)] | None = None
    self_approval: bool | None = None
    standing: bool | None = None
    watch: bool | None = None


class ProgramSettings(Table, frozen=True):
    options: str
    """A table such as `n|namespace= dry-run`, where `=` marks an option that takes a value."""
    abbreviates: bool = False
    single_dash: bool = False


class Layer(Table, frozen=True, kw_only=True):
    """What a file and each of its sections can say. A later layer overrides an earlier one."""

    packs: dict[str, bool] = {}  # noqa: RUF012 - msgspec copies an empty default
    gates: dict[str, Tier | GateSettings] = {}  # noqa: RUF012
    rules: tuple[Rule, ...] = ()
    exceptions: tuple[Exemption, ...] = ()
    protected_branches: tuple[Word, ...] = ()
    watch: bool | None = None
    disk: DiskSettings | None = None

    def gate_settings(self) -> dict[str, GateSettings]:
        """The gates, with a bare tier written out in full."""
        return {
            gate: GateSettings(tier=settings) if isinstance(settings, Tier) else settings
            for gate, settings in self.gates.items()
        }


class Section(Layer, frozen=True, kw_only=True):
    """A layer for some calls only. Each of its lists that is not empty must match the call."""

    name: Word
    projects: tuple[Word, ...] = ()
    requesters: tuple[Word, ...] = ()
    groups: tuple[Word, ...] = ()


class PolicyFile(Layer, frozen=True, kw_only=True):
    """A user's policy file, or a built-in pack."""

    include: tuple[Word, ...] = ()
    programs: dict[str, ProgramSettings] = {}  # noqa: RUF012
    sections: tuple[Section, ...] = ()
    prefilter: bool = True
    """Whether calls that are plainly harmless skip the readers. Verdicts are the same either way."""
    timeouts: Timeouts = Timeouts()
    run: RunSettings = RunSettings()


def parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(unicodedata.normalize("NFC", text.removeprefix("\ufeff")))
    except tomllib.TOMLDecodeError as error:
        fix = "mend the TOML there"
        if _CODE_FENCE.search(text):
            fix = "delete the ``` lines, which belong to the page that it was copied from"
        elif _WORD_PROCESSOR_MARKS.search(text):
            fix = "retype curly quotes and no-break spaces as plain ones"
        raise PolicyError([f"{error}: {fix}"]) from error


def decode(text: str) -> PolicyFile:
    data = parse_toml(text)
    try:
        return msgspec.convert(data, PolicyFile)
    except msgspec.ValidationError as error:
        raise PolicyError(list(form_problems(data, PolicyFile)) or [str(error)]) from error
