"""What reading a call and matching the rules gives, before the disk is weighed in."""

from dataclasses import dataclass, field

from interlock.model.effects import FileEffect, Run
from interlock.model.facts import Answer, Facts, Question
from interlock.model.findings import Finding
from interlock.model.requests import Request


@dataclass(slots=True)
class Act:
    """One step of a call: its effects, and the gates that they raise."""

    run: Run | None
    """None for a step that runs no program, such as a file tool's, and for text that cannot be read."""
    files: list[FileEffect] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    excepted: list[Finding] = field(default_factory=list)


@dataclass(slots=True)
class Examination:
    request: Request
    """For a tool call that carries a command, this is the request for that command."""
    facts: Facts | None
    """None if the disk cannot be asked."""
    acts: list[Act] = field(default_factory=list)
    """In the order in which they would run."""
    shell_work: list[Run] = field(default_factory=list)
    """The assignments and builtins that the shell carries out itself. No rule sees them, but masking does."""
    questions: dict[Question, None] = field(default_factory=dict)
    """What has been asked and not answered, in order."""

    @property
    def has_findings(self) -> bool:
        """Excepted ones count."""
        return any(act.findings or act.excepted for act in self.acts)

    def ask(self, question: Question) -> Answer | None:
        """The disk's answer or, if there is none yet, None. The question is then kept."""
        if self.facts is None:
            return None
        answer = self.facts.get(question)
        if answer is None:
            self.questions[question] = None
        return answer
