"""Walking a repository's history."""

from collections.abc import Iterable
from dataclasses import dataclass

from interlock.disk.facts.repository import Repository
from interlock.disk.git import as_input, records
from interlock.model.facts import (
    Commit,
    Loss,
)
from interlock.model.stakes import NO_STAKE, RepositoryStake, Stake

_MOST_LISTED_COMMITS = 1_000
_ONE_LINE_EACH = ("--no-commit-header", "--format=%H %P%x09%s (%an)")
STASH = "refs/stash"
_HOLD_NOTHING = ("refs/remotes/*/HEAD", "refs/bisect/*", "refs/rewritten/*")
"""The first only points at another ref, and git itself soon deletes the others."""


@dataclass(frozen=True, slots=True)
class Walked:
    id: str
    parents: list[str]
    summary: str


def walk(repository: Repository, tips: Iterable[str], bases: Iterable[str], *options: str) -> list[Walked]:
    """The commits that `tips` reach and `bases` do not, newest first. Both are given as ids."""
    revisions = as_input([*tips, *(f"^{base}" for base in bases)])
    printed = repository.git.run("rev-list", *_ONE_LINE_EACH, "--stdin", *options, stdin=revisions)
    walked = []
    for line in records(printed):
        ids, _, summary = line.partition("\t")
        commit_id, *parents = ids.split()
        walked.append(Walked(commit_id, parents, summary))
    return walked


def except_held_by(glob: str, gone: Iterable[str]) -> list[str]:
    """The options of a walk that leave out what the matching refs reach, but for the refs that are `gone`."""
    return ["--not", *(f"--exclude={ref}" for ref in (*gone, *_HOLD_NOTHING)), f"--glob={glob}"]


def commit_loss(repository: Repository, lost: list[Walked], saved: RepositoryStake | None = None) -> Loss:
    listed = tuple(Commit(commit.id, commit.summary) for commit in lost[:_MOST_LISTED_COMMITS])
    stake = Stake(repositories=(saved,)) if saved else NO_STAKE
    return Loss(commits=listed, commit_count=len(lost), stake=stake, root=repository.root)
