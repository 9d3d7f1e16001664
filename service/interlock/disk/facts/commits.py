"""Which commits a change to refs would leave behind, and which of those that it rewrites are published."""

from interlock.disk.facts.repository import Disk, Repository
from interlock.disk.facts.walks import STASH, Walked, commit_loss, except_held_by, walk
from interlock.disk.git import GitError, records, side_by_side
from interlock.model.facts import (
    Loss,
    PausedRebaseLoss,
    RefLoss,
    RemoteLoss,
    RewriteLoss,
    SomeRefsLoss,
    UnreachableLoss,
)
from interlock.model.stakes import RepositoryStake

_TRUNKS = tuple(
    f"refs/{place}/{name}" for place in ("heads", "remotes/origin") for name in ("main", "master")
)
"""Where a branch may have been squashed into, though another is checked out."""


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
    lost = walk(repository, tips, keeps, *except_held_by("refs/*", gone))
    if not lost and (is_only_a_switch or (target and not walk(repository, tips, [target], "--max-count=1"))):
        return Loss()  # Nothing moves back, so an undo would have nothing to bring back.
    trunks = [found[ref] for ref in _TRUNKS if ref in found and ref not in gone and not question.target]
    if lost and _are_squashed(repository, lost, keeps + trunks):
        lost = []
    return commit_loss(
        repository,
        lost,
        RepositoryStake(repository.root, "HEAD" in refs, refs, tuple(keeps), question.moves_files),
    )


def some_refs_loss(disk: Disk, question: SomeRefsLoss) -> Loss:
    """Git deletes no branch that is checked out, so that one still holds its commits."""
    repository = disk.repository(question.place)
    refs = list(repository.refs(question.prefix))
    if not question.has_switched:
        refs = ["HEAD", *(ref for ref in refs if ref != repository.head_ref)]
    tips = repository.commit_ids(refs)
    keeps = [tips.pop("HEAD")] if "HEAD" in tips else []
    others = except_held_by("refs/*", [f"{question.prefix}*"])
    lost = walk(repository, tips.values(), keeps, *others) if tips else []
    lost_ids = {commit.id for commit in lost}
    only_holders = tuple(ref for ref, tip in tips.items() if tip in lost_ids)
    return commit_loss(
        repository, lost, RepositoryStake(repository.root, refs=only_holders) if lost else None
    )


def other_heads_loss(repository: Repository) -> Loss:
    """The commits that only the detached HEADs of other work trees hold."""
    lost = walk(repository, (), (), "--all", "--not", "--glob=refs/*", "HEAD", "--")
    saved = RepositoryStake(repository.root, commits=tuple(_tips_among(lost)))
    return commit_loss(repository, lost, saved if lost else None)


def _with_head(repository: Repository, refs: tuple[str, ...], moves_files: bool) -> tuple[str, ...]:
    """An undo must know what is checked out if that branch moves, or if the one that moves is checked out."""
    needs_head = moves_files or repository.head_ref in refs
    return (*refs, "HEAD") if needs_head and "HEAD" not in refs else refs


def _tips_among(commits: list[Walked]) -> list[str]:
    """The ids of those from which the others can be reached."""
    parents = {parent for commit in commits for parent in commit.parents}
    return [commit.id for commit in commits if commit.id not in parents]


def _are_squashed(repository: Repository, lost: list[Walked], keeps: list[str]) -> bool:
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
        lambda: walk(repository, [tip], bases, *(["--max-count=1"] if question.is_amend else [])),
        lambda: {each.id for each in walk(repository, [tip], bases + pushed, "--not", "--remotes")},
    )
    if question.skips_if_based and _stand_in_line(rewritten, tip, bases):
        return Loss()

    published = [commit for commit in rewritten if commit.id not in unpublished]
    if rewritten and not published:
        _check_upstream_is_tracked(repository, question.ref)
    moved = (question.ref, *_stacked_branches(repository, question, {commit.id for commit in rewritten}))
    refs = _with_head(repository, moved, question.moves_files)
    saved = RepositoryStake(repository.root, "HEAD" in refs, refs, tuple(bases), question.moves_files)
    return commit_loss(repository, published, saved)


def _stand_in_line(commits: list[Walked], tip: str, bases: list[str]) -> bool:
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
    refs = ("HEAD", *repository.refs("refs/heads/", "refs/tags/", STASH))
    saved = RepositoryStake(repository.root, saves_index=True, refs=refs, moves_files=True)
    return commit_loss(repository, walk(repository, pushed, (), "--remotes"), saved)


def remote_loss(disk: Disk, question: RemoteLoss) -> Loss:
    repository = disk.repository(question.place)
    found = repository.commit_ids([question.tracking_ref, question.source])
    if question.tracking_ref not in found:
        raise GitError("that branch has not been fetched")
    tips = [found[question.tracking_ref]]
    if not question.source:
        other_branches = except_held_by("refs/remotes/*", [question.tracking_ref])
        return commit_loss(repository, walk(repository, tips, (), *other_branches))
    if question.source not in found:
        raise GitError(f"`{question.source}` names no commit here")
    return commit_loss(repository, walk(repository, tips, [found[question.source]]))


def paused_rebase_loss(disk: Disk, question: PausedRebaseLoss) -> Loss:
    """The rebase was weighed when it began, so its branch is only saved. A skip or a reset drops a commit."""
    repository = disk.repository(question.place)
    branch, _ = repository.paused_rebase()
    if branch == "HEAD":
        old_tips = tuple(repository.commit_ids(["REBASE_HEAD"]).values())
        return commit_loss(repository, [], RepositoryStake(repository.root, commits=old_tips))
    saved = RepositoryStake(repository.root, refs=(branch,), moves_files=True)
    return commit_loss(repository, [], saved if branch else None)


def unreachable_loss(disk: Disk, question: UnreachableLoss) -> Loss:
    repository = disk.repository(question.place)
    if question.in_reflogs:
        lost = walk(repository, (), (), "--reflog", "--not", f"--exclude={STASH}", "--all")
    else:
        lines = records(repository.git.run("fsck", "--connectivity-only", "--unreachable", "--no-progress"))
        ids = [line.split()[-1] for line in lines if line.startswith("unreachable commit ")]
        lost = walk(repository, ids, (), "--no-walk") if ids else []
    if not lost:
        return Loss()
    stash = tuple(repository.refs(STASH))
    return commit_loss(
        repository, lost, RepositoryStake(repository.root, refs=stash, commits=tuple(_tips_among(lost)))
    )
