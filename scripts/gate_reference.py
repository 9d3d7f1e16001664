"""Write docs/gates.md from the built-in packs. A test fails when it is stale."""

from collections.abc import Iterator
from pathlib import Path

from interlock.policy.loader import PACKS, pack
from interlock.policy.rules import Rule
from interlock.policy.schema import GateEntry

PAGE = Path(__file__).resolve().parent.parent / "docs/gates.md"
INTRODUCTION = """\
# Gates

<!-- Generated from service/interlock/policy/packs by `python3 dev.py generate`. -->

A **hard** gate needs a human's single-use approval, a **soft** one needs a departure that the agent
records itself, and nothing passes a **deny**. A [policy file](policy.md) changes tiers and switches packs.
Each row is one rule, with the examples that the tests hold it to.
"""


def page() -> str:
    packs = {name: pack(name) for name in (*PACKS, "core")}
    rules = [(name, rule) for name, source in packs.items() for rule in source.rules]
    gates = [
        (name, gate, entry)
        for name, source in packs.items()
        for gate, entry in source.gates.items()
        if isinstance(entry, GateEntry)
    ]
    lines = [INTRODUCTION, "| Gate | Tier | Default | Raised by pack |", "|---|---|---|---|"]
    for _, gate, entry in gates:
        raisers = dict.fromkeys(f"[{name}](#{name})" for name, rule in rules if rule.gate == gate)
        lines.append(
            f"| `{gate}` | {entry.tier} | {entry.default} | {', '.join(raisers) or 'none: the host'} |"
        )
    for name, source in packs.items():
        state = "Always on" if name == "core" else "On by default" if PACKS[name] else "Off by default"
        lines += [f"\n## {name}\n\n{state}.\n", "| Gate | Stops | Passes | Suggests |", "|---|---|---|---|"]
        lines += map(_row, source.rules)
        lines += (line for rule in source.rules for line in _paths(rule))
    return "\n".join(lines) + "\n"


def _row(rule: Rule) -> str:
    cells = ([rule.gate], rule.matches, rule.ignores, [*rule.alternatives().values()][:1])
    return "| " + " | ".join("<br>".join(map(_code, texts)) for texts in cells) + " |"


def _paths(rule: Rule) -> Iterator[str]:
    for verb, paths in (("printing or sending", rule.reads), ("changing", rule.writes)):
        if paths:
            yield f"\n`{rule.gate}` covers {verb}: {', '.join(map(_code, paths))}."


def _code(text: str) -> str:
    return "`" + text.replace("|", "\\|") + "`"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
