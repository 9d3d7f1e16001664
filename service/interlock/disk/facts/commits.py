"""Which commits a change to refs would leave behind, and which of those that it rewrites are published."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from interlock.disk.facts.repository import Disk, Repository
from interlock.disk.facts.status import blob_ids
from interlock.disk.git import GitError, as_input, records, side_by_side
from interlock.model.facts import (
    Commit,
    Loss,
    RefLoss,
    RemoteLoss,
    RewriteLoss,
    SkipLoss,
    SomeRefsLoss,
    StashLoss,
    UnreachableLoss,
)
from interlock.model.stakes import NO_STAKE, RepositoryStake, Stake

_MOST_LISTED_COMMITS = 1_000
_ONE_LINE_EACH = ("--no-commit-header", "--format=%H %P%x09%s (%an)")
_STASH = "refs/stash"
_TRUNKS = tuple(
    f"refs/{place}/{name}" for place in ("heads", "remotes/origin") for name in ("main", "master")
)
"""Where a branch may have been squashed into, though another is checked out."""
_HOLD_NOTHING = ("refs/remotes/*/HEAD", "refs/bisect/*", "refs/rewritten/*")
"""The first only points at another ref, and git itself soon deletes the others."""


@dataclass(frozen=True, slots=True)
class _Walked:
    id: str
    parents: list[str]
    summary: str


def _walk(repository: Repository, tips: Iterable[str], bases: Iterable[str], *options: str) -> list[_Walked]:
    """The commits that `tips` reach and `bases` do not, newest first. Both are given as ids."""
    revisions = as_input([*tips, *(f"^{base}" for base in bases)])
    printed = repository.git.run("rev-list", *_ONE_LINE_EACH, "--stdin", *options, stdin=revisions)
    walked = []
    for line in records(printed):
        ids, _, summary = line.partition("\t")
        commit_id, *parents = ids.split()
        walked.append(_Walked(commit_id, parents, summary))
    return walked


def _except_held_by(glob: str, gone: Iterable[str]) -> list[str]:
    """The options of a walk that leave out what the matching refs reach, but for the refs that are `gone`."""
    return ["--not", *(f"--exclude={ref}" for ref in (*gone, *_HOLD_NOTHING)), f"--glob={glob}"]


def _loss(repository: Repository, lost: list[_Walked], saved: RepositoryStake | None = None) -> Loss:
    listed = tuple(Commit(commit.id, commit.summary) for commit in lost[:_MOST_LISTED_COMMITS])
    stake = Stake(repositories=(saved,)) if saved else NO_STAKE
    return Loss(commits=listed, commit_count=len(lost), stake=stake, root=repository.root)


def ref_loss(disk: Disk, question: RefLoss) -> Loss:
    repository = disk.repository(question.place)
    is_detached = repository.head_ref == "HEAD"
    is_only_a_switch = not question.refs
    if is_only_a_switch and not is_detached and question.tips == ("HEAD",):
        return Loss()
    found = repository.commit_ids([*question.tips, question.target, *question.keeps, "HEAD", *_TRUNKS])
    tips = [found[tip] for tip in question.tips if tip in found]
    target = found.get(question.target)
    if not tips or tips == [target]:
        return Loss()

    keeps = [found[keep] for keep in (question.target, *question.keeps) if keep in found]
    gone = [repository.head_ref if ref == "HEAD" else ref for ref in question.refs]
    gone += question.changed_refs
    refs = _with_head(repository, question.refs or ("HEAD",), question.moves_files)
    if "HEAD" in found and "HEAD" not in refs and repository.head_ref not in gone:
        keeps.append(found["HEAD"])
    lost = _walk(repository, tips, keeps, *_except_held_by("refs/*", gone))
    if not lost and (is_only_a_switch or (target and not _walk(repository, tips, [target], "--max-count=1"))):
        return Loss()  # Nothing moves back, so an undo would have nothing to bring back.
    trunks = [found[ref] for ref in _TRUNKS if ref in found and ref not in gone and not question.target]
    if lost and _are_squashed(repository, lost, keeps + trunks):
        lost = []
    return _loss(
        repository,
        lost,
        RepositoryStake(repository.root, "HEAD" in refs, refs, tuple(keeps), question.moves_files),
    )


def some_refs_loss(disk: Disk, question: SomeRefsLoss) -> Loss:
    """Git deletes no branch that is checked out, so that one still holds its commits."""
    repository = disk.repository(question.place)
    refs = [ref for ref in repository.refs(question.prefix) if ref != repository.head_ref]
    tips = repository.commit_ids([*refs, "HEAD"])
    keeps = [tips.pop("HEAD")] if "HEAD" in tips else []
    others = _except_held_by("refs/*", [f"{question.prefix}*"])
    lost = _walk(repository, tips.values(), keeps, *others) if tips else []
    lost_ids = {commit.id for commit in lost}
    only_holders = tuple(ref for ref, tip in tips.items() if tip in lost_ids)
    return _loss(repository, lost, RepositoryStake(repository.root, refs=only_holders) if lost else None)


def other_heads_loss(repository: Repository) -> Loss:
    """The commits that only the detached HEADs of other work trees hold."""
    lost = _walk(repository, (), (), "--all", "--not", "--glob=refs/*", "HEAD", "--")
    saved = RepositoryStake(repository.root, commits=tuple(_tips_among(lost)))
    return _loss(repository, lost, saved if lost else None)


def _with_head(repository: Repository, refs: tuple[str, ...], moves_files: bool) -> tuple[str, ...]:
    """An undo must know what is checked out if that branch moves, or if the one that moves is checked out."""
    needs_head = moves_files or repository.head_ref in refs
    return (*refs, "HEAD") if needs_head and "HEAD" not in refs else refs


def _tips_among(commits: list[_Walked]) -> list[str]:
    """The ids of those from which the others can be reached."""
    parents = {parent for commit in commits for parent in commit.parents}
    return [commit.id for commit in commits if commit.id not in parents]


def _are_squashed(repository: Repository, lost: list[_Walked], keeps: list[str]) -> bool:
    """Whether what the commits changed lives on in one that is kept, as it does after a squash merge."""
    successors = set(keeps) - {parent for commit in lost for parent in commit.parents}
    return all(
        any(_is_squashed_into(repository, tip, each) for each in successors) for tip in _tips_among(lost)
    )


def _is_squashed_into(repository: Repository, tip: str, successor: str) -> bool:
    """Whether `successor` has each file that a branch changed just as the branch left it."""
    git = repository.git
    bases = records(git.run("merge-base", tip, successor, may_fail=True))
    if not bases or bases == [successor]:
        return False
    compare = ("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", tip)
    with git.start(*compare, bases[0]) as since_base, git.start(*compare, successor) as from_successor:
        changed = set(records(since_base.output(), "\0"))
        return bool(changed) and changed.isdisjoint(records(from_successor.output(), "\0"))


def rewrite_loss(disk: Disk, question: RewriteLoss) -> Loss:
    repository = disk.repository(question.place)
    if not question.ref:
        return _whole_history_loss(repository, question)
    found = repository.commit_ids([question.tip, question.base, *question.pushed])
    for revision in (question.tip, "" if question.is_amend else question.base, *question.pushed):
        if revision and revision not in found:
            raise GitError(f"`{revision}` names no commit here")
    tip = found[question.tip]
    bases = [found[question.base]] if question.base in found else []
    pushed = [found[revision] for revision in question.pushed]
    rewritten, unpublished = side_by_side(
        lambda: _walk(repository, [tip], bases, *(["--max-count=1"] if question.is_amend else [])),
        lambda: {each.id for each in _walk(repository, [tip], bases + pushed, "--not", "--remotes")},
    )
    if question.skips_if_based and _stand_in_line(rewritten, tip, bases):
        return Loss()

    published = [commit for commit in rewritten if commit.id not in unpublished]
    if rewritten and not published:
        _check_upstream_is_tracked(repository, question.ref)
    moved = (question.ref, *_stacked_branches(repository, question, {commit.id for commit in rewritten}))
    refs = _with_head(repository, moved, question.moves_files)
    saved = RepositoryStake(repository.root, "HEAD" in refs, refs, tuple(bases), question.moves_files)
    return _loss(repository, published, saved)


def _stand_in_line(commits: list[_Walked], tip: str, bases: list[str]) -> bool:
    if not commits:
        return [tip] == bases
    return all(len(commit.parents) == 1 for commit in commits) and commits[-1].parents == bases


def _check_upstream_is_tracked(repository: Repository, ref: str) -> None:
    """A clone of one branch keeps no record of the other branches that it has pushed."""
    if ref == "HEAD":
        ref = repository.head_ref
    branch = ref.removeprefix("refs/heads/")
    if repository.git.config.get(f"branch.{branch}.remote", ["."])[-1] == ".":
        return
    if not repository.git.run("for-each-ref", "--format=%(upstream)", ref).strip():
        raise GitError(f"this clone does not record what the remote has of {branch}")


def _stacked_branches(repository: Repository, question: RewriteLoss, rewritten: set[str]) -> list[str]:
    moves = question.moves_stacked_branches
    if moves is None:
        moves = repository.is_enabled("rebase.updaterefs")
    if not moves:
        return []
    return [ref for ref, commit in repository.refs("refs/heads/").items() if commit in rewritten]


def _whole_history_loss(repository: Repository, question: RewriteLoss) -> Loss:
    pushed = repository.commit_ids(question.pushed).values()
    refs = ("HEAD", *repository.refs("refs/heads/", "refs/tags/", _STASH))
    saved = RepositoryStake(repository.root, saves_index=True, refs=refs, moves_files=True)
    return _loss(repository, _walk(repository, pushed, (), "--remotes"), saved)


def remote_loss(disk: Disk, question: RemoteLoss) -> Loss:
    repository = disk.repository(question.place)
    found = repository.commit_ids([question.tracking_ref, question.source])
    if question.tracking_ref not in found:
        raise GitError("that branch has not been fetched")
    tips = [found[question.tracking_ref]]
    if not question.source:
        other_branches = _except_held_by("refs/remotes/*", [question.tracking_ref])
        return _loss(repository, _walk(repository, tips, (), *other_branches))
    if question.source not in found:
        raise GitError(f"`{question.source}` names no commit here")
    return _loss(repository, _walk(repository, tips, [found[question.source]]))


def stash_loss(disk: Disk, question: StashLoss) -> Loss:
    repository = disk.repository(question.place)
    if not repository.commit_ids([_STASH]):
        return Loss()
    stashes = _walk(repository, (), (), "--walk-reflogs", _STASH, "--")
    if question.entry:
        number = question.entry.removeprefix("refs/").removeprefix("stash@{").removesuffix("}")
        if not number.isdecimal():
            raise GitError(f"it is not known which stash `{question.entry}` is")
        stashes = stashes[int(number) : int(number) + 1]
    if not stashes:
        return Loss()
    is_applied = len(stashes) == 1 and repository.has_work_tree and _is_applied(repository, stashes[0])
    return _loss(repository, [] if is_applied else stashes, RepositoryStake(repository.root, refs=(_STASH,)))


def _is_applied(repository: Repository, stash: _Walked) -> bool:
    """Whether each file that the stash saved is in the work tree with just that content."""
    if len(stash.parents) < 2:
        return False
    # A stash is a commit of the work tree. Its parents are HEAD, the index and any untracked files.
    base, index, *untracked = stash.parents
    pairs = [f"{stash.id} {base}", f"{index} {base}", *untracked]
    options = ("-r", "-z", "--root", "--no-commit-id", "--no-renames", "--diff-filter=d", "--stdin")
    fields = records(repository.git.run("diff-tree", *options, stdin=as_input(pairs)), "\0")
    # Each change is two fields: ":MODE MODE BLOB BLOB STATUS", and the path.
    saved = {
        (repository.absolute(name), line.split()[3])
        for line, name in zip(fields[::2], fields[1::2], strict=True)
    }
    present = blob_ids(repository, (path for path, _ in saved if os.path.lexists(path)))
    return bool(saved) and saved <= present.items()


def skip_loss(disk: Disk, question: SkipLoss) -> Loss:
    """To leave it out is the command's very purpose, so it is saved and not counted as lost."""
    repository = disk.repository(question.place)
    skipped = tuple(repository.commit_ids(["REBASE_HEAD"]).values())
    return _loss(repository, [], RepositoryStake(repository.root, commits=skipped) if skipped else None)


def unreachable_loss(disk: Disk, question: UnreachableLoss) -> Loss:
    repository = disk.repository(question.place)
    if question.in_reflogs:
        lost = _walk(repository, (), (), "--reflog", "--not", f"--exclude={_STASH}", "--all")
    else:
        lines = records(repository.git.run("fsck", "--connectivity-only", "--unreachable", "--no-progress"))
        ids = [line.split()[-1] for line in lines if line.startswith("unreachable commit ")]
        lost = _walk(repository, ids, (), "--no-walk") if ids else []
    if not lost:
        return Loss()
    stash = tuple(repository.refs(_STASH))
    return _loss(
        repository, lost, RepositoryStake(repository.root, refs=stash, commits=tuple(_tips_among(lost)))
    )
