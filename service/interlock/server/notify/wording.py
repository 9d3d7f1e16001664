"""A prompt in plain text, for a dialog or a chat message."""

from dataclasses import dataclass

from interlock.model.prompts import APPROVE, DECLINE, ApprovalQuestion, Prompt
from interlock.model.visible import visible


@dataclass(frozen=True, slots=True)
class Wording:
    headline: str
    """Holds nothing that an agent wrote."""
    fields: list[tuple[str, str]]
    """Labels and visible text, which may have several lines."""
    choices: dict[str, str]
    """Choices by label. No two labels are alike, nor is an agent's ever one of Interlock's."""


def wording(prompt: Prompt) -> Wording:
    question = prompt.question
    if isinstance(question, ApprovalQuestion):
        headline = "An agent asks to run this command."
        fields = [("Command", visible(question.command, keep="\n"))]
        for gate in question.gates:
            findings = [finding for finding in question.findings if finding.gate == gate.id]
            lines = [
                *(finding.reason for finding in findings),
                *(f"Safer: {finding.alternative}" for finding in findings if finding.alternative),
            ]
            fields.append(("Gate", _joined([f"{gate.id}: {gate.default}", *dict.fromkeys(lines)])))
        fields += [
            ("At stake", _joined(list(question.evidence))),
            ("The agent's reason", visible(question.why, keep="\n")),
            ("Folder", visible(question.cwd)),
        ]
        choices = {"Decline": DECLINE, "Approve once": APPROVE}
    else:
        headline = "An agent has a question."
        fields = [("Question", visible(question.prompt, keep="\n"))]
        choices = {f"{n}. {visible(option.label)}": option.id for n, option in enumerate(question.options, 1)}
    fields.append(("Session", visible(prompt.session_id)))
    return Wording(headline, [(label, text) for label, text in fields if text], choices)


def card_url(inbox_url: str, prompt: Prompt) -> str:
    """It holds no credential: a browser that opens it must be signed in."""
    return f"{inbox_url}#/prompt?id={prompt.id}"


def _joined(lines: list[str]) -> str:
    return "\n".join(map(visible, lines))
