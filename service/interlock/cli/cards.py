"""A prompt as a card for the terminal, and what a typed line means as its answer."""

import time

from rich.console import RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from interlock.model.visible import visible
from interlock_client.v1 import prompts_pb2 as pb

_APPROVAL_WORDS = dict.fromkeys(("y", "yes", "approve"), "approve") | dict.fromkeys(
    ("n", "no", "decline"), "decline"
)
_OPTION_STYLES = {pb.OPTION_KIND_PRIMARY: "bold green", pb.OPTION_KIND_CANCEL: "dim"}


def card(prompt: pb.Prompt) -> RenderableType:
    """All that an agent wrote stays inside the right-hand column, with nothing hidden or cut."""
    is_approval = prompt.HasField("approval")
    rows = _approval_rows(prompt.approval) if is_approval else _ack_rows(prompt.ack)
    minutes, seconds = divmod(max(0, prompt.deadline.seconds - int(time.time())), 60)
    rows += [("Session", _plain(prompt.session_id)), ("Time left", Text(f"{minutes} min {seconds} s"))]
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    title = Text(f"{'Approval' if is_approval else 'Question'} {prompt.id}")
    return Panel(table, title=title, title_align="left", border_style="yellow" if is_approval else "cyan")


def question(prompt: pb.Prompt) -> str:
    if prompt.HasField("approval"):
        return "Approve once? y or n (add `: comment` for the agent), or s to skip: "
    numbers = ", ".join(str(number + 1) for number in range(len(prompt.ack.options)))
    return f"Choose {numbers} (add `: comment` for the agent), or s to skip: "


def choice(prompt: pb.Prompt, word: str) -> str | None:
    """The choice that `word` names, if any. There is no default."""
    if prompt.HasField("approval"):
        return _APPROVAL_WORDS.get(word.lower())
    ids = [option.id for option in prompt.ack.options]
    return ({id: id for id in ids} | {str(number): id for number, id in enumerate(ids, 1)}).get(word)


def _approval_rows(approval: pb.ApprovalQuestion) -> list[tuple[str, Text]]:
    rows = [("Command", _command(approval))]
    for gate in approval.gates:
        lines = [_plain(gate.id, "bold") + _plain(f" · {gate.default}")]
        findings = (finding for finding in approval.findings if finding.gate == gate.id)
        for reason, alternative in dict.fromkeys((f.reason, f.alternative) for f in findings):
            lines += [_plain(reason), *([_plain(f"safer: {alternative}", "green")] if alternative else [])]
        rows.append(("Gate", Text("\n").join(lines)))
    rows += [("At stake", _plain(line, "yellow")) for line in approval.evidence]
    return rows + [
        (label, _plain(text)) for label, text in (("Why", approval.why), ("Folder", approval.cwd)) if text
    ]


def _ack_rows(ack: pb.AckQuestion) -> list[tuple[str, Text]]:
    options = [
        (str(number), _plain(option.label, _OPTION_STYLES.get(option.kind, "")))
        for number, option in enumerate(ack.options, 1)
    ]
    return [("Question", Text(visible(ack.prompt, keep="\n"), "bold")), *options]


def _command(approval: pb.ApprovalQuestion) -> Text:
    text, done = Text(), 0
    for start, end in sorted((finding.span.start, finding.span.end) for finding in approval.findings):
        if end > done:
            text.append(visible(approval.command[done:start], keep="\n"))
            text.append(visible(approval.command[max(start, done) : end], keep="\n"), "bold underline red")
            done = end
    return text.append(visible(approval.command[done:], keep="\n"))


def _plain(text: str, style: str = "") -> Text:
    return Text(visible(text), style)
