"""An earlier step of git, with the progress that following it adds to."""

from dataclasses import dataclass

from interlock.model.effects import Run
from interlock.model.facts import Setup
from interlock.policy.weighing.operands import Ask
from interlock.policy.weighing.progress import Progress


@dataclass(slots=True)
class GitStep:
    run: Run
    setup: Setup
    ask: Ask
    progress: Progress

    @property
    def name(self) -> str:
        return f"git {self.run.operands[0]}"

    def doubt_all(self) -> None:
        self.progress.file_doubt = self.progress.ref_doubt = self.name

    def doubt_files(self) -> None:
        self.progress.file_doubt = self.name
