"""The mistakes of meaning in a policy whose form is right."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from interlock.model.gates import GATE_ID, TAMPER
from interlock.policy.built_in import PACKS, all_packs, option_tables
from interlock.policy.checks import CHECKS
from interlock.policy.conditions import ConditionError, compiled
from interlock.policy.examples import example_problems, patterns_of
from interlock.policy.form_problems import suggestion
from interlock.policy.policy import Source, SourceFile
from interlock.policy.rules import CallPattern, Exemption, Rule, listed
from interlock.policy.schema import GateSettings, Layer, PolicyFile, Section, decode

_PROGRAM_NAME = re.compile(r"[^\s/*|]+")
_SPELLING = r"--?[^\s|=-][^\s|=]*"
_OPTION = re.compile(rf"{_SPELLING}(?:\|{_SPELLING})*(?:=.*)?")
_ONLY_FOR_COMMANDS = ("program", "subcommand", "options", "operands", "optional", "env", "check")
_EXCUSES = ("unless", "unless_operands")
_ONLY_FOR_FILES = ("reads", "writes", "deletes")

_PlacedLayer = tuple[SourceFile, str, Layer]
"""A layer, with its file and the start of its keys there."""


def in_file(file: SourceFile, problem: str) -> str:
    return f"{file.path}: {problem}" if file.path else problem


def problems(source: Source) -> list[str]:
    """Examples are tried only once all else is right."""
    files = {file: decode(file.text) for file in source.files}
    layers = list(_layers(files))
    gates = {gate for content in all_packs().values() for gate in content.gates}
    for _, _, layer in layers:
        gates |= {gate for gate, settings in layer.gate_settings().items() if _defines_gate(settings)}
    found = [
        in_file(file, place + problem)
        for file, place, layer in layers
        for problem in _layer_problems(layer, gates)
    ]
    found += _repeated_sections(layers)
    if found:
        return found

    tables = option_tables([*all_packs().values(), *files.values()])
    every_layer = [*all_packs().values(), *(layer for _, _, layer in layers)]
    rules = [rule for layer in every_layer for rule in layer.rules]
    return [
        in_file(file, place + problem)
        for file, place, layer in layers
        for problem in example_problems(layer, rules, tables)
    ]


def _layers(files: dict[SourceFile, PolicyFile]) -> Iterator[_PlacedLayer]:
    for file, content in files.items():
        yield file, "", content
        for number, section in enumerate(content.sections, 1):
            yield file, f"sections[{number}].", section


def _defines_gate(settings: GateSettings) -> bool:
    return settings.tier is not None and settings.default is not None


def _repeated_sections(layers: list[_PlacedLayer]) -> Iterator[str]:
    seen = Counter[str]()
    for file, place, layer in layers:
        if isinstance(layer, Section):
            seen[layer.name] += 1
            if seen[layer.name] > 1:
                yield in_file(file, f"{place}name: another section is named `{layer.name}`; rename this one")


def _layer_problems(layer: Layer, gates: Collection[str]) -> Iterator[str]:
    if isinstance(layer, Section) and not (layer.projects or layer.requesters or layer.groups):
        yield "projects: the section names no calls; give `projects`, `requesters` or `groups`"
    for name in sorted(layer.packs.keys() - PACKS):
        yield f'packs."{name}": no such pack; {suggestion(name, PACKS)}'
    for gate in layer.gates:
        if problem := _gate_problem(gate, gates):
            yield f'gates."{gate}": {problem}'
    for place, pattern in patterns_of(layer):
        yield from (place + problem for problem in _pattern_problems(pattern, gates))


def _gate_problem(gate: str, gates: Collection[str]) -> str | None:
    if gate == TAMPER:
        return "this gate always denies; remove the entry"
    if not GATE_ID.fullmatch(gate):
        return 'not a gate id; write lower-case parts joined by dots, as in "deploy.live"'
    if gate not in gates:
        return f"no such gate; add it with `tier` and `default`, or {suggestion(gate, gates)}"
    return None


def _pattern_problems(pattern: CallPattern, gates: Collection[str]) -> Iterator[str]:
    if pattern.gate not in gates:
        yield f".gate: no gate `{pattern.gate}`; add it under [gates], or {suggestion(pattern.gate, gates)}"
    if isinstance(pattern, Exemption) and pattern.gate == TAMPER:
        yield ".gate: this gate takes no exception; remove the entry"
    if pattern.tool:
        yield from _tool_problems(pattern)
        return
    yield from _command_problems(pattern)
    if isinstance(pattern, Rule):
        yield from _rule_problems(pattern)
    elif not pattern.program:
        yield ": `program` is missing; add it, or name a `tool`"


def _tool_problems(pattern: CallPattern) -> Iterator[str]:
    for key in (*_ONLY_FOR_COMMANDS, *_EXCUSES, *_ONLY_FOR_FILES):
        if getattr(pattern, key, None):
            yield f".{key}: it does not go with `tool`; put it in an entry of its own"
    if not all(name.strip() for name in listed(pattern.tool)):
        yield ".tool: a name is blank; remove it"
    if pattern.when:
        try:
            compiled(pattern.when)
        except ConditionError as error:
            yield f".when: {error}"


def _command_problems(pattern: CallPattern) -> Iterator[str]:
    if pattern.when:
        yield ".when: a condition tests a tool's input; name the `tool`"
    for program in listed(pattern.program):
        if not _PROGRAM_NAME.fullmatch(program):
            yield f".program: `{program}` is not a program's name; put its first words in `subcommand`"
    if not all(subcommand.strip() for subcommand in listed(pattern.subcommand)):
        yield ".subcommand: it is blank; remove it"
    for option in (*pattern.options, *getattr(pattern, "unless", ()), *getattr(pattern, "optional", ())):
        if not _OPTION.fullmatch(option):
            yield f": `{option}` is not an option; write it as `-f|--force`"


def _rule_problems(rule: Rule) -> Iterator[str]:
    if not (rule.program or rule.reads or rule.writes or rule.deletes):
        yield ": it would match everything; give `program`, `tool`, `reads` or `writes`"
    if not rule.alternative:
        yield ".alternative: it is missing or empty; give a safer command"
    if not all(rule.reads + rule.writes + rule.deletes):
        yield ": a path is empty; remove it"
    if rule.check and rule.check not in CHECKS:
        yield f".check: no check `{rule.check}`; {suggestion(rule.check, CHECKS)}"
