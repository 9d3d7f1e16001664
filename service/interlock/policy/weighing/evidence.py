"""An assessment in words for the reviewer, and in keys for the approval."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from interlock.model.facts import (
    Kind,
    Loss,
    LossQuestion,
    RefLoss,
    RemoteLoss,
    RewriteLoss,
    StashLoss,
    UnreachableLoss,
    UnsavedFile,
)
from interlock.model.findings import Finding
from interlock.model.paths import is_within
from interlock.model.text import MARKERS
from interlock.policy.weighing.assessment import DESTRUCTIVE_RESET, Assessment

_MOST_LISTED = 1_000
_LONGEST_LINE = 300
_ID_LENGTH = 7
_FILE_HEADINGS = {
    Kind.CHANGED: ("changed file", "changed files"),
    Kind.STAGED: ("staged file", "staged files"),
    Kind.UNTRACKED: ("untracked file", "untracked files"),
    Kind.IGNORED: ("ignored file", "ignored files"),
    Kind.OUTSIDE: ("file that git does not hold", "files that git does not hold"),
    Kind.HISTORY: ("folder of git's own", "folders of git's own"),
    Kind.UNCOUNTED: ("folder with too many files to list", "folders with too many files to list"),
}
_CHANGE_BY_THEMSELVES = (Kind.IGNORED, Kind.OUTSIDE)
"""Logs and databases are among these. If each write made an approval lapse, none could ever be used."""
_WITHOUT_MARKERS = str.maketrans(dict.fromkeys(MARKERS, "") | {MARKERS[0]: "*"})


def evidence(assessment: Assessment, may_reassure: bool) -> Iterator[str]:
    # Where its target is not known, all that it could reach has been looked at.
    would = "may" if assessment.doubts else "would"
    lines = [*_file_lines(assessment, would), *_commit_lines(assessment, would)]
    lines += (
        f"Could not tell all that it would lose: {doubt}." for doubt in dict.fromkeys(assessment.doubts)
    )
    if may_reassure and not assessment.doubts and not assessment.is_pending:
        lines += _reassurances(assessment)
    return map(_printable, lines)


def reworded(finding: Finding, assessment: Assessment) -> Finding:
    """A reset's rule speaks of uncommitted changes, but a stash is no help where commits are at stake."""
    losses = [loss for _, loss in assessment.losses]
    if finding.gate != DESTRUCTIVE_RESET or not any(loss.commits for loss in losses):
        return finding
    leaves_commits = "leaves behind commits that no other branch, tag or remote has"
    if any(loss.files for loss in losses):
        reason, alternative = f"{finding.reason}, and {leaves_commits}", "git branch BACKUP && git stash push"
    else:
        reason, alternative = f"this reset {leaves_commits}", "git branch BACKUP"
    return replace(finding, reason=reason, alternative=alternative)


def exposure(assessment: Assessment) -> Iterator[str]:
    for _, loss in assessment.losses:
        for file in loss.files:
            version = "" if file.kind in _CHANGE_BY_THEMSELVES else file.blob or file.size
            yield _encodable(f"file {version} {file.path}")
        yield from (f"commit {commit.id}" for commit in loss.commits)
    if assessment.doubts or assessment.is_pending:
        yield "more than could be told"


def _file_lines(assessment: Assessment, would: str) -> Iterator[str]:
    by_kind: dict[Kind, dict[str, UnsavedFile]] = {kind: {} for kind in _FILE_HEADINGS}
    for _, loss in assessment.losses:
        for file in loss.files:
            by_kind[file.kind][_shown(file.path, loss.root, assessment.sight.project)] = file
    for kind, files in by_kind.items():
        if files:
            heading = f"It {would} lose what is in {_counted(len(files), *_FILE_HEADINGS[kind])}:"
            yield from _listing(heading, sorted(files), len(files))


def _shown(path: str, *folders: str) -> str:
    folder = next((each for each in folders if each and each != path and is_within(path, each)), None)
    return path.removeprefix(f"{folder}/") if folder else path


def _commit_lines(assessment: Assessment, would: str) -> Iterator[str]:
    listed = set()
    for question, loss in assessment.losses:
        if loss.commits and loss.commits not in listed:
            listed.add(loss.commits)
            items = [f"{commit.id[:_ID_LENGTH]} {commit.summary}" for commit in loss.commits]
            yield from _listing(_commit_heading(question, loss, would), items, loss.commit_count)


def _commit_heading(question: LossQuestion, loss: Loss, would: str) -> str:
    commits = _counted(loss.commit_count, "commit", "commits")
    match question:
        case RewriteLoss():
            return f"It rewrites {commits} that a remote already has:"
        case RemoteLoss(source=""):
            branch = _short(question.tracking_ref)
            return f"As last fetched, {branch} has {commits} that no other remote branch has:"
        case RemoteLoss():
            return f"As last fetched, {_short(question.tracking_ref)} has {commits} that this {would} drop:"
        case StashLoss():
            return f"It {would} drop {_counted(loss.commit_count, 'stash', 'stashes')}:"
        case UnreachableLoss():
            return f"It {would} put out of reach {commits} that no branch, tag or remote has:"
        case RefLoss(refs=refs) if refs and "HEAD" not in refs:
            return f"Only {', '.join(map(_short, refs))} has {commits} that it {would} leave behind:"
    return f"It {would} leave behind {commits} that no other branch, tag or remote has:"


def _reassurances(assessment: Assessment) -> Iterator[str]:
    losses = assessment.losses
    if not losses or not all(loss.is_empty for _, loss in losses):
        return
    if remote_refs := [_short(each.tracking_ref) for each, _ in losses if isinstance(each, RemoteLoss)]:
        yield f"As last fetched, no commit on {', '.join(dict.fromkeys(remote_refs))} would be lost."
    elif any(isinstance(question, RewriteLoss) for question, _ in losses):
        yield "As last fetched, no remote has a commit that it rewrites."
    elif assessment.has_precaution:
        yield "No work is in its way now. Since earlier steps may change that, unsaved work is saved first."
    else:
        yield "It would lose no work: git holds the content elsewhere, or tools can make it again."


def _listing(heading: str, items: Sequence[str], count: int) -> Iterator[str]:
    yield heading
    listed = items[:_MOST_LISTED]
    yield from (f"· {item}" for item in listed)
    if count > len(listed):
        yield f"· and {count - len(listed):,} more"


def _counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def _short(ref: str) -> str:
    return ref.split("/", 2)[-1]


def _encodable(text: str) -> str:
    """A file's name may hold bytes that are no text."""
    return text.encode(errors="backslashreplace").decode()


def _printable(line: str) -> str:
    text = _encodable(line).translate(_WITHOUT_MARKERS)
    return text if len(text) <= _LONGEST_LINE else text[:_LONGEST_LINE] + "…"
