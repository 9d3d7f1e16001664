"""Write docs/gates.md from the built-in packs. A test fails when it is stale."""

from collections.abc import Iterator
from pathlib import Path

from interlock.policy.built_in import CORE, PACKS, pack
from interlock.policy.rules import Rule

PAGE = Path(__file__).resolve().parent.parent / "docs/gates.md"
INTRODUCTION = """\
# Gates

<!-- Generated from service/interlock/policy/packs by `python3 dev.py generate`. -->

A **hard** gate needs a human's single-use approval, a **soft** one needs a departure that the agent
records itself, and nothing passes a **deny**. A [policy file](policy.md) changes tiers and switches packs.
Each row is one rule, with the examples that the tests hold it to.
"""


def page() -> str:
    packs = {name: pack(name) for name in (*PACKS, CORE)}
    rules = [(name, rule) for name, source in packs.items() for rule in source.rules]
    lines = [INTRODUCTION, "| Gate | Tier | Default | Raised by pack |", "|---|---|---|---|"]
    for source in packs.values():
        for gate, settings in source.gate_settings().items():
            raisers = dict.fromkeys(f"[{name}](#{name})" for name, rule in rules if rule.gate == gate)
            raised_by = ", ".join(raisers) or "none: Interlock itself or the host"
            lines.append(f"| `{gate}` | {settings.tier} | {settings.default} | {raised_by} |")
    for name, source in packs.items():
        lines += [
            f"\n## {name}\n\n{_state(name)}.\n",
            "| Gate | Stops | Passes | Suggests |",
            "|---|---|---|---|",
        ]
        lines += map(_row, source.rules)
        lines += (line for rule in source.rules for line in _paths(rule))
    return "\n".join(lines) + "\n"


def _state(name: str) -> str:
    if name == CORE:
        return "Always on"
    return "On by default" if PACKS[name] else "Off by default"


def _row(rule: Rule) -> str:
    cells = ([rule.gate], rule.matches, rule.ignores, [*rule.alternatives().values()][:1])
    return "| " + " | ".join("<br>".join(map(_code, texts)) for texts in cells) + " |"


def _paths(rule: Rule) -> Iterator[str]:
    kinds = {
        "printing or sending": rule.reads,
        "changing": rule.writes,
        "deleting or overwriting": rule.deletes,
    }
    for verb, paths in kinds.items():
        if paths:
            yield f"\n`{rule.gate}` covers {verb}: {', '.join(map(_code, paths))}."


def _code(text: object) -> str:
    return "`" + str(text).replace("|", "\\|") + "`"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
