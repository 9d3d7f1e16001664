"""What the disk says of one act."""

from dataclasses import dataclass, field

import msgspec

from interlock.model.facts import CannotTell, Kind, Loss, LossQuestion, RewriteLoss, UnsavedWork, total_stake
from interlock.model.stakes import Stake
from interlock.policy.weighing.sight import Sight

HISTORY_REWRITE = "git.history-rewrite"
DISCARD_WORK = "git.discard-work"
DESTRUCTIVE_RESET = "git.destructive-reset"
CLEARABLE_GATES = frozenset({DESTRUCTIVE_RESET, DISCARD_WORK, "git.drop-ref", HISTORY_REWRITE})
"""The gates that guard only local work, and so let an act pass that would lose none."""


@dataclass(slots=True)
class Assessment:
    sight: Sight
    losses: list[tuple[LossQuestion, Loss]] = field(default_factory=list)
    stakes: list[Stake] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Why more may be lost than `losses` shows."""
    is_pending: bool = False
    """Whether the disk has yet to answer."""
    is_disguised_discard: bool = False
    """Whether it throws changes away, though its text alone could as well be a switch of branch."""
    has_precaution: bool = False
    """Whether more is saved than it is seen to lose, since that may not be all."""
    cleared_gates: frozenset[str] = frozenset()
    """Those that need no look, since it acts where there is no earlier work, as in a clone just made."""

    def look_up(self, question: LossQuestion) -> Loss | None:
        answer = self.sight.ask(question)
        if isinstance(answer, Loss):
            return answer
        if isinstance(answer, CannotTell):
            self.doubts.append(answer.reason)
            self.stakes.append(answer.stake)
        else:
            self.is_pending = True
        return None

    def add(self, question: LossQuestion, loss: Loss) -> None:
        self.losses.append((question, loss))
        self.stakes.append(loss.stake)

    def save(self, question: LossQuestion) -> Loss | None:
        """Save what the answer names, though that is not counted as lost."""
        loss = self.look_up(question)
        if loss is not None:
            self.stakes.append(loss.stake)
        return loss

    def take_precaution(self, folder: str, includes_ignored: bool = True) -> Loss | None:
        """Save the unsaved work in a folder, since it is not known which of it would be lost."""
        return self.save(UnsavedWork(folder, includes_ignored)) if self.sight.can_look_at(folder) else None

    def save_ignored_files(self, folder: str) -> None:
        """The part of a precaution that git itself does not guard."""
        work = self.look_up(UnsavedWork(folder)) if self.sight.can_look_at(folder) else None
        if work is not None:
            ignored = {file.path for file in work.files if file.kind is Kind.IGNORED}
            paths = tuple(path for path in work.stake.paths if path in ignored)
            self.stakes.append(Stake(paths, is_certain=False))

    def clears(self, gate: str) -> bool:
        """Whether the act surely loses nothing of what `gate` guards."""
        if gate not in CLEARABLE_GATES or self.doubts or self.is_pending:
            return False
        is_rewrite = gate == HISTORY_REWRITE
        if self.cleared_gates:
            return gate in self.cleared_gates
        losses = [loss for asked, loss in self.losses if isinstance(asked, RewriteLoss) == is_rewrite]
        return bool(losses) and all(loss.is_empty for loss in losses)

    def stake(self, is_certain: bool = True) -> Stake:
        stake = total_stake(self.stakes)
        return stake if is_certain or stake.is_empty else msgspec.structs.replace(stake, is_certain=False)
