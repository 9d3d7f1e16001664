"""The decision log as Markdown: one entry, and the monthly file that holds it."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache

from interlock.model.decisions import Decision, DecisionKind, Scope
from interlock.model.fields import MAX_TEXT
from interlock.model.visible import abridged, visible

# Most text has none of the characters that need care, and this finds that out quickly.
_SUSPECT = re.compile(r"[^ !-%'-)+-;=-Z^a-}]")
# An underscore inside a word is not emphasis, and an ampersand matters only where it starts an entity.
_MARKUP = re.compile(r"[\\`*<\[~]|&(?=#?\w{1,32};)|(?<![^\W_])_|_(?![^\W_])")
_OUTCOMES = {
    DecisionKind.DECLINE: "declined",
    DecisionKind.DENIAL: "denied by the policy",
    DecisionKind.REVOCATION: "approval revoked",
    DecisionKind.CLOSURE: "departure closed",
    DecisionKind.TIMEOUT: "not answered in time",
    DecisionKind.QUESTION: "question answered",
    DecisionKind.WITHDRAWAL: "withdrawn",
    DecisionKind.CLEARANCE: "passed, with nothing at stake",
    DecisionKind.EXCEPTION: "passed under an exception",
    DecisionKind.WATCH: "passed in watch mode",
    DecisionKind.STANDING_USE: "passed under a standing approval",
    DecisionKind.ENDORSEMENT: "approved by one of several",
    DecisionKind.POLICY_CHANGE: "policy changed",
    DecisionKind.UNDO: "snapshot restored",
}


def render(entry: Decision) -> str:
    """An entry, ending in a newline. Each field stays text on its own line, whatever it holds."""
    revisit = f" · **Revisit when:** {_text(entry.revisit_when)}" if entry.revisit_when else ""
    outcome = f"- **Outcome:** {_OUTCOMES[entry.kind]}\n" if entry.kind in _OUTCOMES else ""
    comment = f"- **Comment:** {_text(entry.comment)}\n" if entry.comment else ""
    return (
        f"### {timestamp(entry.recorded_at)} · {_text(entry.gate) or entry.kind} · {entry.tier or 'none'}"
        f" · {entry.approver or 'policy'}\n"
        f"- **Default:** {_text(entry.default)}\n"
        f"- **Chosen:** {_text(entry.chosen)}\n"
        f"- **Why:** {_text(entry.why)}\n"
        f"- **Cost if wrong:** {_text(entry.cost_if_wrong)}\n"
        f"- **Scope:** {_scope(entry)}{revisit}\n{outcome}{comment}"
    )


def render_all(entries: Iterable[Decision]) -> str:
    return "\n".join(map(render, entries))


def timestamp(seconds: float) -> str:
    """Such as `2027-01-31T09:30:00Z`."""
    return _whole_timestamp(int(seconds))


def month_of(entry: Decision) -> str:
    """Such as `2027-01`, which names the entry's monthly file."""
    return timestamp(entry.recorded_at)[: len("YYYY-MM")]


def month_heading(month: str) -> str:
    """How `docs/decisions/YYYY-MM.md` starts. A blank line comes before each entry."""
    return f"# Decisions — {month}\n"


@lru_cache(maxsize=1)
def _whole_timestamp(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def _text(text: str) -> str:
    text = abridged(text, MAX_TEXT)
    return _MARKUP.sub(r"\\\g<0>", visible(text)) if _SUSPECT.search(text) else text


def _scope(entry: Decision) -> str:
    if entry.scope is Scope.SLICE:
        name = visible(entry.slice)
        fence = "`" * (max(map(len, re.findall("`+", name)), default=0) + 1)
        return f"slice {fence} {name} {fence}" if "`" in name else f"slice `{name}`"
    if entry.scope is Scope.ONCE and entry.tool_call_id:
        return f"once ({_text(entry.tool_call_id)})"
    return entry.scope
