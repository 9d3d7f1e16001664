"""What the page is given. Text for display is made visible here; an `id` is raw, and never displayed."""

from collections.abc import Iterator

from interlock.model.decisions import Decision
from interlock.model.gates import Gate
from interlock.model.prompts import ApprovalQuestion, Prompt
from interlock.model.visible import visible
from interlock.present.sessions import SessionView

View = dict[str, object]


def prompt(prompt: Prompt) -> View:
    view: View = {
        "id": prompt.id,
        "session": _session_name(prompt.session_id),
        "state": prompt.state,
        "deadline": prompt.deadline,
        "expiresAt": prompt.expires_at,
        "choice": prompt.choice,
        "reviewer": visible(prompt.reviewer),
    }
    question = prompt.question
    if isinstance(question, ApprovalQuestion):
        return view | {
            "kind": "approval",
            "command": [{"text": text, "marked": marked} for text, marked in _pieces(question) if text],
            "gates": [_gate(gate, question) for gate in question.gates],
            "evidence": list(map(visible, question.evidence)),
            "why": _lines(question.why),
            "cwd": visible(question.cwd),
        }
    options = [{"id": o.id, "label": visible(o.label), "kind": o.kind} for o in question.options]
    return view | {"kind": "ack", "question": _lines(question.prompt), "options": options}


def decision(entry: Decision) -> View:
    return {
        "subjectId": entry.subject_id,
        "recordedAt": entry.recorded_at,
        "kind": entry.kind,
        "session": _session_name(entry.session_id),
        "gate": visible(entry.gate),
        "tier": entry.tier,
        "default": visible(entry.default),
        "chosen": _lines(entry.chosen),
        "why": _lines(entry.why),
        "costIfWrong": _lines(entry.cost_if_wrong),
        "scope": visible(f"{entry.scope} {entry.slice}".strip()),
        "revisitWhen": _lines(entry.revisit_when),
        "actor": visible(entry.actor),
        "comment": _lines(entry.comment),
    }


def session(view: SessionView) -> View:
    state = view.session
    return {
        **_session_name(state.id),
        "openedAt": state.opened_at,
        "phase": state.phase,
        "sizing": state.sizing,
        "slice": visible(state.active_slice),
        "jev": state.jev_status,
        "lastPushAt": state.last_push_at,
        "departures": list(map(decision, view.open_departures)),
        "approvals": list(map(prompt, view.unused_approvals)),
    }


def _session_name(session_id: str) -> View:
    return {"id": session_id, "label": visible(session_id)}


def _gate(gate: Gate, question: ApprovalQuestion) -> View:
    findings = [finding for finding in question.findings if finding.gate == gate.id]
    return {
        "name": visible(gate.id),
        "default": visible(gate.default),
        "reasons": list(dict.fromkeys(visible(f.reason) for f in findings if f.reason)),
        "alternatives": list(dict.fromkeys(visible(f.alternative) for f in findings if f.alternative)),
    }


def _pieces(question: ApprovalQuestion) -> Iterator[tuple[str, bool]]:
    """The command cut at its findings. Spans count code points, as Python does and JavaScript does not."""
    command, done = question.command, 0
    for start, end in sorted(finding.span for finding in question.findings):
        if end > done:
            yield _lines(command[done:start]), False
            yield _lines(command[max(start, done) : end]), True
            done = end
    yield _lines(command[done:]), False


def _lines(text: str) -> str:
    return visible(text, keep="\n")
