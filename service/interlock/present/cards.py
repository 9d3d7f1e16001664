"""A prompt as a reviewer sees it, in the inbox, the terminal, a dialog or a message."""

from collections.abc import Iterable, Sequence

from interlock.model.findings import Finding
from interlock.model.gates import Gate
from interlock.model.grants import ApprovalScope
from interlock.model.prompts import (
    APPROVE,
    DECLINE,
    SUPERSEDED,
    AckQuestion,
    ApprovalQuestion,
    OptionKind,
    Prompt,
    PromptState,
)
from interlock.model.visible import visible, visible_code, visible_prose
from interlock.present.pieces import Detail, Origin, Piece, Style, View, headline, marked, origin

_EVIDENCE_ITEM = "· "
_FAILED_LOOK_UP = "Could not "
_DIFF_STYLES = {"+": Style.ADDED, "-": Style.REMOVED, "@": Style.NOTE}
_REACH = {
    ApprovalScope.ONCE: "once",
    ApprovalScope.SESSION: "for this session",
    ApprovalScope.PROJECT: "for this project",
}


class GateNote(View, frozen=True):
    """Why one gate stops the call."""

    name: str
    default: str
    reasons: list[str]
    script_lines: list[Detail]
    """The lines of scripts on disk that raise the gate, each labelled with its place."""
    alternatives: list[str]
    layers: list[str]
    """The parts of a layered policy that set the tier."""


class Evidence(View, frozen=True):
    """One thing that the disk showed, with the files or commits that it concerns."""

    heading: str
    items: list[str]
    is_failure: bool = False


class Choice(View, frozen=True):
    id: str
    """The raw id, which is for answering and is never shown."""
    label: str
    kind: OptionKind


class Offer(View, frozen=True):
    """A standing approval that the reviewer may give."""

    scope: ApprovalScope
    label: str
    covers: str


class Subject(View, frozen=True, kw_only=True):
    """What is asked. An approval has a command or a tool, and an ack has a question."""

    kind: str
    title: str
    headline: list[Piece]
    choices: list[Choice]
    question: str = ""
    command: Sequence[Piece] = ()
    tool: str = ""
    arguments: Sequence[Detail] = ()
    diff: Sequence[Piece] = ()
    gates: Sequence[GateNote] = ()
    evidence: Sequence[Evidence] = ()
    folder: str = ""
    offers: Sequence[Offer] = ()


class Card(View, frozen=True, kw_only=True):
    id: str
    origin: Origin
    subject: Subject
    reason: str
    """The agent's own, which may come after the prompt does."""
    state: PromptState
    deadline: float
    agent_is_waiting: bool
    approvals: str
    """Who must approve and who has, if not just any one reviewer."""
    why_not_approve: str
    """Why the person who is looking cannot approve."""
    outcome: str
    """How the prompt ended."""
    scope: ApprovalScope | None
    """How far the approval reaches, once it is given."""
    choice: str
    reviewer: str


def card(prompt: Prompt, why_not_approve: str = "") -> Card:
    question, asker = prompt.question, prompt.asker
    if isinstance(question, ApprovalQuestion):
        subject, reason = _approval(question), question.why or question.description
        project = asker.project or question.cwd
    else:
        subject, reason, project = _ack(question), "", asker.project
    return Card(
        id=prompt.id,
        origin=origin(
            session_id=prompt.session_id,
            project=project,
            agent=asker.agent,
            branch=asker.branch,
            requester=asker.requester,
        ),
        subject=subject,
        reason=visible_prose(reason),
        state=prompt.state,
        deadline=prompt.deadline,
        agent_is_waiting=prompt.agent_is_waiting,
        approvals=_approvals(prompt),
        why_not_approve=_sentence(visible(why_not_approve)),
        outcome=_outcome(prompt, subject),
        scope=_scope(prompt),
        choice=prompt.choice,
        reviewer=visible(prompt.reviewer),
    )


def card_url(inbox_url: str, prompt_id: str) -> str:
    """It holds no credential: a browser that opens it must be signed in."""
    return f"{inbox_url}#/prompt?id={prompt_id}"


def call_pieces(question: ApprovalQuestion) -> list[Piece]:
    return marked(question.command, (finding.span for finding in question.findings))


def _ack(question: AckQuestion) -> Subject:
    text = visible_prose(question.prompt)
    return Subject(
        kind="ack",
        title="Question",
        headline=headline([Piece(text.strip())]),
        question=text,
        choices=[Choice(one.id, visible_prose(one.label, keep=""), one.kind) for one in question.options],
    )


def _approval(question: ApprovalQuestion) -> Subject:
    call = call_pieces(question)
    # A tool call on one line would only repeat its arguments, unless it is a command with words to mark.
    shows_call = not (question.arguments or question.diff) or any(p.style is Style.MARKED for p in call)
    arguments = [
        (name, text) for name, text in question.arguments if text != question.command or not shows_call
    ]
    return Subject(
        kind="approval",
        title="Approval needed",
        headline=headline(call),
        command=call if shows_call else (),
        tool=visible(question.tool),
        arguments=[Detail(visible(name), visible_code(text)) for name, text in arguments],
        diff=_diff(question.diff),
        gates=[_gate_note(gate, question.findings) for gate in question.gates],
        evidence=_evidence(question.evidence),
        folder=visible(question.cwd),
        choices=[
            Choice(DECLINE, "Decline", OptionKind.SECONDARY),
            Choice(APPROVE, "Approve once", OptionKind.PRIMARY),
        ],
        offers=[Offer(o.scope, f"Approve {_REACH[o.scope]}", visible(o.covers)) for o in question.offers],
    )


def _diff(text: str) -> list[Piece]:
    lines = text.removesuffix("\n").split("\n") if text else []
    return [Piece(f"{visible_code(line)}\n", _DIFF_STYLES.get(line[:1], Style.PLAIN)) for line in lines]


def _gate_note(gate: Gate, all_findings: Sequence[Finding]) -> GateNote:
    findings = [finding for finding in all_findings if finding.gate == gate.id]
    scripts = dict.fromkeys(finding.script for finding in findings if finding.script)
    return GateNote(
        name=visible(gate.id),
        default=visible(gate.default),
        reasons=_distinct(finding.reason for finding in findings),
        script_lines=[
            Detail(f"In {visible(script.path)}, line {script.line}", visible_code(script.text.strip()))
            for script in scripts
        ],
        alternatives=_distinct(finding.alternative for finding in findings),
        layers=_distinct(finding.layer for finding in findings),
    )


def _distinct(texts: Iterable[str]) -> list[str]:
    return [visible(text) for text in dict.fromkeys(texts) if text]


def _evidence(lines: Iterable[str]) -> list[Evidence]:
    groups: list[Evidence] = []
    for line in map(visible, lines):
        if groups and line.startswith(_EVIDENCE_ITEM):
            groups[-1].items.append(line.removeprefix(_EVIDENCE_ITEM))
        else:
            groups.append(Evidence(line, [], is_failure=line.startswith(_FAILED_LOOK_UP)))
    return groups


def _approvals(prompt: Prompt) -> str:
    if not isinstance(prompt.question, ApprovalQuestion):
        return ""
    each_gates_groups = _distinct(" or ".join(gate.approvers) for gate in prompt.question.gates)
    needed = prompt.approvals_needed
    if needed <= 1 and not each_gates_groups:
        return ""
    words = f"Needs {needed} approvals" if needed > 1 else "Needs approval"
    if each_gates_groups:
        words += f" from {', and from '.join(each_gates_groups)}"
    if prompt.approved_by:
        return f"{words}; approved so far by {visible(', '.join(prompt.approved_by))}."
    return f"{words}; none so far." if needed > 1 else f"{words}."


def _scope(prompt: Prompt) -> ApprovalScope | None:
    return ApprovalScope(prompt.grant.scope) if prompt.grant else None


def _outcome(prompt: Prompt, subject: Subject) -> str:
    match prompt.state:
        case PromptState.APPROVED:
            return f"Approved {_REACH[_scope(prompt) or ApprovalScope.ONCE]}."
        case PromptState.DECLINED:
            return "Declined."
        case PromptState.ANSWERED:
            label = next((one.label for one in subject.choices if one.id == prompt.choice), "")
            return f"Chose “{label}”."
        case PromptState.TIMED_OUT:
            return "Timed out with no answer."
        case PromptState.CANCELLED if prompt.choice == SUPERSEDED:
            return "Replaced by a new prompt, since more is now at stake."
        case PromptState.CANCELLED:
            return "Withdrawn by the agent."
    return ""


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:].removesuffix('.')}." if clause else ""
