"""Building a policy from the built-in packs and a user's file."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files

import msgspec

from interlock.model.gates import GATE_ID, Gate, Tier
from interlock.model.requests import Command, Request
from interlock.policy.checks import CHECKS
from interlock.policy.examiner import examine
from interlock.policy.policy import Policy
from interlock.policy.rule_set import RuleSet
from interlock.policy.rules import Entry, Exemption, Rule, listed
from interlock.policy.schema import GateEntry, PolicyError, PolicyFile, decode, suggestion
from interlock.readers.programs.options import Options
from interlock.readers.programs.outputs import CURL, WGET

__all__ = ["PACKS", "PolicyError", "example_problems", "load_policy", "option_tables", "pack"]

PACKS = {
    "git": True,
    "fs": True,
    "db": True,
    "infra": True,
    "exec": True,
    "secrets": True,
    "dotenv": False,
    "commit-hygiene": False,
}
"""The packs that a file can switch, and whether each is on by default. `core` is always on."""

TAMPER = "interlock.tamper"
_EXAMPLE_CWD = "/home/user/project"
_OPTION = re.compile(r"--?[^\s|=-][^\s|=]*(?:\|--?[^\s|=-][^\s|=]*)*(?:=.*)?")


@cache
def pack(name: str) -> PolicyFile:
    return decode(files("interlock.policy").joinpath(f"packs/{name}.toml").read_text(encoding="utf-8"))


def load_policy(text: str = "", *, protected: Sequence[str] = ()) -> Policy:
    """The policy that `text` describes; the defaults if it is empty.

    `protected` are the absolute paths of this service's own files and folders, which no agent may change.
    """
    user = decode(text)
    switches = {"core": True} | PACKS | {name: on for name, on in user.packs.items() if name in PACKS}
    enabled = [pack(name) for name, on in switches.items() if on]

    gates = {gate.id: gate for name, on in switches.items() for gate in _pack_gates(name, on, user)}
    problems = [
        f'packs."{name}": no such pack; {suggestion(name, PACKS)}' for name in user.packs.keys() - PACKS
    ]
    problems += _apply_gates(user, gates)
    for place, entry in _entries(user):
        problems += (f"{place}{problem}" for problem in _entry_problems(entry, gates))
    if problems:
        raise PolicyError(problems)

    rules = [rule for source in (*enabled, user) for rule in source.rules]
    tables = option_tables([*map(pack, switches), user])
    if problems := list(example_problems(user, rules, tables)):
        raise PolicyError(problems)
    return Policy(
        revision=hashlib.sha256(msgspec.json.encode([enabled, user], order="sorted")).hexdigest()[:12],
        gates=gates,
        rules=RuleSet([*rules, *_guards(protected)], user.exceptions, tables),
        timeouts=user.timeouts,
        run=user.run,
        disk=user.disk,
        source=(text, tuple(protected)),
    )


def option_tables(sources: Sequence[PolicyFile]) -> dict[str, Options]:
    """A later source adds to a program's table."""
    tables = {"curl": CURL, "wget": WGET}
    for source in sources:
        for names, entry in source.programs.items():
            for name in names.lower().split():
                base = tables.get(name, Options())
                tables[name] = Options(
                    f"{entry.options} {base.table}",
                    abbreviates=entry.abbreviates or base.abbreviates,
                    single_dash=entry.single_dash or base.single_dash,
                )
    return tables


def example_problems(
    source: PolicyFile, rules: Sequence[Rule], tables: Mapping[str, Options]
) -> Iterator[str]:
    """Try each rule of `source` alone on its examples, and each exception against all of `rules`."""
    for place, entry in _entries(source):
        if isinstance(entry, Exemption):
            before, after = RuleSet(rules, [], tables), RuleSet(rules, [entry], tables)
        elif isinstance(entry, Rule):
            before, after = RuleSet([entry], [], tables), RuleSet([], [], tables)
        for key, commands in (("matches", entry.matches), ("ignores", entry.ignores)):
            for command in commands:
                matched = _raised(before, command, entry.gate) > _raised(after, command, entry.gate)
                if matched != (key == "matches"):
                    fault, fix = ("is", "narrow") if matched else ("is not", "widen")
                    yield f"{place}.{key}: `{command}` {fault} matched; {fix} the entry or mend the example"


def _raised(rules: RuleSet, command: str, gate: str) -> int:
    gates = defaultdict(lambda: Gate("", Tier.HARD, ""), {gate: Gate(gate, Tier.HARD, "")})
    examination = examine(rules, gates, Request(Command(command), _EXAMPLE_CWD), None)
    return sum(finding.gate == gate for act in examination.acts for finding in act.findings)


def _entries(source: PolicyFile) -> Iterator[tuple[str, Entry]]:
    for key, entries in (("rules", source.rules), ("exceptions", source.exceptions)):
        yield from ((f"{key}[{number}]", entry) for number, entry in enumerate(entries, 1))


def _pack_gates(name: str, enabled: bool, user: PolicyFile) -> Iterator[Gate]:
    """The gates of a pack that is off are off too, unless a rule of the user's raises them."""
    for gate_id, entry in pack(name).gates.items():
        assert isinstance(entry, GateEntry), "a pack defines its gates in full"
        in_use = enabled or any(rule.gate == gate_id for rule in user.rules)
        yield Gate(gate_id, entry.tier if in_use else Tier.OFF, entry.default or "")


def _apply_gates(user: PolicyFile, gates: dict[str, Gate]) -> Iterator[str]:
    for gate_id, entry in user.gates.items():
        place = f'gates."{gate_id}"'
        tier, default = (entry, None) if isinstance(entry, Tier) else (entry.tier, entry.default)
        if gate_id == TAMPER:
            yield f"{place}: this gate always denies; remove the entry"
        elif not GATE_ID.fullmatch(gate_id):
            yield f'{place}: not a gate id; write lower-case parts joined by dots, as in "deploy.live"'
        elif default is None and gate_id not in gates:
            yield f"{place}: no such gate; add it with `tier` and `default`, or {suggestion(gate_id, gates)}"
        else:
            gates[gate_id] = Gate(gate_id, tier, default or gates[gate_id].default)


def _entry_problems(entry: Entry, gates: Mapping[str, Gate]) -> Iterator[str]:
    if entry.gate not in gates:
        yield f".gate: no gate `{entry.gate}`; add it under [gates], or {suggestion(entry.gate, gates)}"
    for program in listed(entry.program):
        if not re.fullmatch(r"[^\s/*|]+", program):
            yield f".program: `{program}` is not a program's name; put its first words in `subcommand`"
    if not all(subcommand.strip() for subcommand in listed(entry.subcommand)):
        yield ".subcommand: it is blank; remove it"
    options = entry.options
    if isinstance(entry, Rule):
        options += entry.unless
        if not (entry.program or entry.reads or entry.writes):
            yield ": it would match everything; give `program`, `reads` or `writes`"
        if not entry.alternative:
            yield ".alternative: it is empty; give a safer command"
        if not all(entry.reads + entry.writes):
            yield ": a path is empty; remove it"
        if entry.check and entry.check not in CHECKS:
            yield f".check: no check `{entry.check}`; {suggestion(entry.check, CHECKS)}"
    elif isinstance(entry, Exemption):
        options += entry.optional
        if entry.gate == TAMPER:
            yield ".gate: this gate takes no exception; remove the entry"
        if not entry.program:
            yield ": `program` is missing; add it"
    yield from (
        f": `{each}` is not an option; write it as `-f|--force`"
        for each in options
        if not _OPTION.fullmatch(each)
    )


def _guards(protected: Sequence[str]) -> Iterator[Rule]:
    if protected:
        yield Rule(
            gate=TAMPER,
            writes=tuple(
                f"{path.rstrip('/')}{below}" for path in protected for below in ("", "-wal", "-shm", "/**")
            ),
            reason="{} is Interlock's own state or policy",
            alternative="interlock doctor",
            matches=(),
            ignores=(),
        )
