"""Which commits a change to refs would leave behind, and which of those that it rewrites are published."""

from collections.abc import Iterable

from interlock.disk.facts.repository import Disk, Repository, as_input, records
from interlock.disk.git import GitError
from interlock.model.facts import Commit, Loss, RefLoss, RemoteLoss, RewriteLoss, StashLoss, UnreachableLoss
from interlock.model.stakes import NO_STAKE, RepositoryStake, Stake

MOST_LISTED_COMMITS = 1_000

_STASH = "refs/stash"
_HOLD_NOTHING = ("refs/remotes/*/HEAD", "refs/bisect/*", "refs/rewritten/*")
"""The first only points at another ref, and git itself soon deletes the others."""


def _walk(repository: Repository, tips: Iterable[str], bases: Iterable[str] = (), *options: str) -> list[str]:
    """The ids of the commits that `tips` reach and `bases` do not, newest first. Both are given as ids."""
    revisions = as_input([*tips, *(f"^{base}" for base in bases)])
    return records(repository.git.run("rev-list", "--stdin", *options, stdin=revisions))


def _unheld(repository: Repository, tips: list[str], keeps: Iterable[str], gone: Iterable[str]) -> list[str]:
    """The commits that `tips` reach, and neither `keeps` nor any ref but those that are `gone`."""
    exclusions = [f"--exclude={ref}" for ref in (*gone, *_HOLD_NOTHING)]
    return _walk(repository, tips, keeps, "--not", *exclusions, "--glob=refs/*") if tips else []


def _loss(repository: Repository, commit_ids: list[str], stake: Stake = NO_STAKE) -> Loss:
    if not commit_ids:
        return Loss(stake=stake, root=repository.root)
    listed = commit_ids[:MOST_LISTED_COMMITS]
    lines = _walk(repository, listed, (), "--no-walk=unsorted", "--no-commit-header", "--format=%H %s (%an)")
    commits = tuple(Commit(*line.split(" ", 1)) for line in lines)
    return Loss(commits=commits, commit_count=len(commit_ids), stake=stake, root=repository.root)


def ref_loss(disk: Disk, question: RefLoss) -> Loss:
    repository = disk.repository(question.place)
    leaves_detached_head = not question.refs
    if leaves_detached_head and repository.head_ref != "HEAD" and question.tips == ("HEAD",):
        return Loss()
    found = repository.commit_ids([*question.tips, question.target, *question.keeps, "HEAD"])
    tips = [found[tip] for tip in question.tips if tip in found]
    keeps = [found[keep] for keep in (question.target, *question.keeps) if keep in found]
    if not tips or (question.target in found and _only_moves_on(repository, tips, found[question.target])):
        return Loss()

    named = (*question.refs, *question.changed_refs)
    gone = [repository.head_ref if ref == "HEAD" else ref for ref in named]
    if not leaves_detached_head and repository.head_ref == "HEAD" and "HEAD" not in gone:
        keeps.append(found["HEAD"])  # Its commits are weighed when it is left.
    lost = _unheld(repository, tips, keeps, gone)
    if leaves_detached_head and not lost:
        return Loss()
    refs = _with_head(repository, question.refs or ("HEAD",), question.moves_files)
    moves_head = "HEAD" in refs
    saved = RepositoryStake(repository.root, moves_head, refs, tuple(keeps), question.moves_files)
    successors = keeps if moves_head or "HEAD" not in found else [*keeps, found["HEAD"]]
    if lost and _are_squashed_into(repository, [tip for tip in tips if tip in lost], successors):
        lost = []
    return _loss(repository, lost, Stake(repositories=(saved,)))


def _with_head(repository: Repository, refs: tuple[str, ...], moves_files: bool) -> tuple[str, ...]:
    """An undo must know what is checked out if that branch moves, or if the one that moves is checked out."""
    needs_head = moves_files or repository.head_ref in refs
    return (*refs, "HEAD") if needs_head and "HEAD" not in refs else refs


def _only_moves_on(repository: Repository, tips: list[str], target: str) -> bool:
    return tips == [target] or not _walk(repository, tips, [target], "--max-count=1")


def _are_squashed_into(repository: Repository, tips: list[str], successors: list[str]) -> bool:
    return all(any(_is_squashed_into(repository, tip, other) for other in successors) for tip in tips)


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
    bases = [found[question.base]] if question.base in found else []
    lines = [line.split() for line in _walk(repository, [found[question.tip]], bases, "--parents")]
    if question.skips_if_based and _stand_in_line(lines, found[question.tip], bases):
        return Loss()
    rewritten = [line[0] for line in lines]
    if question.is_amend:
        rewritten = rewritten[:1]

    pushed = [found[revision] for revision in question.pushed]
    local = set(_walk(repository, [found[question.tip]], [*bases, *pushed], "--not", "--remotes"))
    published = [commit for commit in rewritten if commit not in local]
    if rewritten and not published:
        _check_upstream_is_tracked(repository, question.ref)
    moved = (question.ref, *_stacked_branches(repository, question, set(rewritten)))
    refs = _with_head(repository, moved, question.moves_files)
    saved = RepositoryStake(repository.root, "HEAD" in refs, refs, tuple(bases), question.moves_files)
    return _loss(repository, published, Stake(repositories=(saved,)))


def _stand_in_line(commits_with_parents: list[list[str]], tip: str, bases: list[str]) -> bool:
    if not commits_with_parents:
        return [tip] == bases
    has_no_merge = all(len(line) == 2 for line in commits_with_parents)
    return has_no_merge and commits_with_parents[-1][1:] == bases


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
    published = _walk(repository, pushed, (), "--remotes")
    refs = ("HEAD", *repository.refs("refs/heads/", "refs/tags/", _STASH))
    saved = RepositoryStake(repository.root, saves_index=True, refs=refs, moves_files=True)
    return _loss(repository, published, Stake(repositories=(saved,)))


def remote_loss(disk: Disk, question: RemoteLoss) -> Loss:
    repository = disk.repository(question.place)
    found = repository.commit_ids([question.tracking_ref, question.source])
    if question.tracking_ref not in found:
        raise GitError("that branch has not been fetched")
    tips = [found[question.tracking_ref]]
    if not question.source:
        exclusions = (f"--exclude={question.tracking_ref}", f"--exclude={_HOLD_NOTHING[0]}")
        return _loss(repository, _walk(repository, tips, (), "--not", *exclusions, "--glob=refs/remotes/*"))
    if question.source not in found:
        raise GitError(f"`{question.source}` names no commit here")
    return _loss(repository, _walk(repository, tips, [found[question.source]]))


def stash_loss(disk: Disk, question: StashLoss) -> Loss:
    repository = disk.repository(question.place)
    if not repository.commit_ids([_STASH]):
        return Loss()
    stashes = records(repository.git.run("rev-list", "--walk-reflogs", _STASH, "--"))
    if question.entry:
        number = question.entry.removeprefix("refs/").removeprefix("stash@{").removesuffix("}")
        if not number.isdecimal():
            raise GitError(f"it is not known which stash `{question.entry}` is")
        stashes = stashes[int(number) : int(number) + 1]
    if not stashes:
        return Loss()
    saved = RepositoryStake(repository.root, refs=(_STASH,))
    return _loss(repository, stashes, Stake(repositories=(saved,)))


def unreachable_loss(disk: Disk, question: UnreachableLoss) -> Loss:
    repository = disk.repository(question.place)
    if question.in_reflogs:
        lost = _walk(repository, (), (), "--reflog", "--not", "--exclude=refs/stash", "--all")
    else:
        lines = records(repository.git.run("fsck", "--connectivity-only", "--unreachable", "--no-progress"))
        prefix = "unreachable commit "
        lost = [line.removeprefix(prefix) for line in lines if line.startswith(prefix)]
    if not lost:
        return Loss()
    saved = RepositoryStake(
        repository.root, refs=tuple(repository.refs(_STASH)), commits=_tips_among(repository, lost)
    )
    return _loss(repository, lost, Stake(repositories=(saved,)))


def _tips_among(repository: Repository, commit_ids: list[str]) -> tuple[str, ...]:
    """Those from which the others can be reached."""
    lines = _walk(repository, commit_ids, (), "--no-walk=unsorted", "--parents")
    parents = {parent for line in lines for parent in line.split()[1:]}
    return tuple(commit for commit in commit_ids if commit not in parents)
