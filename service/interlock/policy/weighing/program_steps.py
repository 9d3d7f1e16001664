"""Following a step that is not git: what it has done to the files that a later step may discard.

What a build, a test or a formatter generates is nobody's work, since running it again brings that back. Text
that the command itself carries into a file is work, and so is a file that it moves.
"""

import re

from interlock.model.effects import Access, Run
from interlock.model.facts import Kind
from interlock.model.paths import is_within, resolve
from interlock.model.text import MARKERS, UNKNOWN
from interlock.policy.examination import Act
from interlock.policy.weighing.paths import known_part, may_overlap
from interlock.policy.weighing.progress import TRACKED, Copy, Files, Progress

_WRITE_ONLY_WHAT_THEY_NAME = frozenset(
    """
    = < > : . [ [[ alias base64 basename break cat cd chmod cmp column comm command continue cp cut date
    declare df diff dirname du echo egrep env eval exec exit export false fd fgrep file find getopts grep
    head hostname id jq less ln local ls md5sum mkdir mktemp more mv nl popd printenv printf ps pushd pwd read
    readlink readonly realpath return rg rm rmdir sed seq set sha256sum shasum shift shopt sleep sort source
    stat tac tail tee test touch tr trap tree true type umask uname uniq unlink unset wait wc which whoami
    xargs
    """.split()
)
"""Programs that change no file but those of their effects."""
_DRIVE_GIT = frozenset("gh glab jj gt lazygit tig git-lfs git-flow git-town lerna semantic-release".split())
"""Programs that may commit, push or switch branches."""
_GH_QUERIES = frozenset("view list status diff checks watch".split())
_EDITORS = frozenset("apply_patch applypatch code ed emacs ex nano nvim sd vi vim".split())
"""Programs that write what a person or the command tells them, in files that their effects may not show."""
_WRITE_THEIR_WORDS = frozenset("awk echo gawk gsed jq perl printf ruby sed yq".split())
_SHELLS = ("sh", "bash", "dash", "zsh")
_INTERPRETERS = ("python", "node", "deno", "perl", "ruby", "php", "awk")
"""Of what these run, only the literal commands and the files that they write are read."""
_STEERS_GIT = re.compile(r"/\.git(?:ignore|attributes|/info/.*)?\Z|/\.(?:git)?\*")
_PLAIN_DIFF_OPTIONS = frozenset("-- -p --binary --cached --staged --no-color --no-ext-diff --patch".split())


def may_change_files(act: Act) -> bool:
    run = act.run
    if run is None:
        return bool(act.findings or _changed_paths(act))
    return run.program not in _WRITE_ONLY_WHAT_THEY_NAME or bool(_changed_paths(act))


def is_seen_through(act: Act, parents: set[int]) -> bool:
    """Whether it is a shell, a wrapper or a script runner, all of whose work shows as acts of their own."""
    run = act.run
    if run is None or _changed_paths(act):
        return False
    if run.program in _SHELLS and "-c" in run.argv:
        return True
    return run.step.number in parents and not run.program.startswith(_INTERPRETERS)


def is_fed_text(run: Run) -> bool:
    """Whether the command itself supplies some of the run's input, as a heredoc does."""
    return not run.step.script and bool((run.stdin or "").strip(MARKERS + " \n"))


def follow_program(act: Act, writer: Run | None, progress: Progress, project: str) -> None:
    """`writer` is the act's run or, for a redirect, the run whose output it takes.

    Whether it succeeded does not matter, since a program can fail after it has written.
    """
    run = act.run
    name = run.program if run else "an earlier step"
    copy = _move(act, progress, project) or (_copy(act, writer, project) if writer else None)
    if copy:
        progress.copies.append(copy)
    is_work = _makes_work(act, writer) and not copy
    progress.written += ((path, name) for path in (_changed_paths(act) if is_work else _exposed_folders(act)))
    progress.has_run_programs |= run is not None and run.program not in _WRITE_ONLY_WHAT_THEY_NAME
    if run is None:
        if act.findings:
            progress.file_doubt = progress.ref_doubt = "text that cannot be read"
    elif run.program in _DRIVE_GIT:
        if _GH_QUERIES.isdisjoint(run.argv[1:3]):
            progress.file_doubt = progress.ref_doubt = name
    elif run.program in _EDITORS or (run.program == "patch" and is_fed_text(run)):
        progress.file_doubt = name


def _makes_work(act: Act, writer: Run | None) -> bool:
    if any(effect.access is Access.MOVE for effect in act.files):
        return True
    if all(effect.step.script for effect in act.files):
        return False
    return writer is None or writer.program in _WRITE_THEIR_WORDS or is_fed_text(writer)


def _written_paths(act: Act) -> tuple[str, ...]:
    return tuple(effect.path for effect in act.files if effect.access in (Access.OVERWRITE, Access.EDIT))


def _changed_paths(act: Act) -> list[str]:
    return [*_written_paths(act), *_exposed_folders(act)]


def _exposed_folders(act: Act) -> list[str]:
    """Changing an ignore file, or taking a `.git` away, puts the folder's other files in git's way."""
    changed = (effect.path for effect in act.files if effect.access is not Access.READ)
    return [path[: found.start()] for path in changed if (found := _STEERS_GIT.search(path))]


def _move(act: Act, progress: Progress, project: str) -> Copy | None:
    """None unless it moves files of the project that are still as the disk shows them."""
    sources = tuple(effect.path for effect in act.files if effect.access is Access.MOVE)
    places = _written_paths(act)
    if not sources or any(known_part(path) != path or not is_within(path, project) for path in sources):
        return None
    changed = [
        *(path for path, _ in progress.written),
        *(path for each in progress.copies for path in each.places),
    ]
    if progress.has_moved_files or any(may_overlap(source, path) for source in sources for path in changed):
        return None
    return Copy(Files(frozenset(Kind), sources), places, is_move=True)


def _copy(act: Act, writer: Run, project: str) -> Copy | None:
    """The copy that `cp FILE ELSEWHERE` or `git diff > FILE` makes of uncommitted changes."""
    places = _written_paths(act)
    if not places or writer.step.is_remote:
        return None
    if writer.program == "cp":
        named = [resolve(writer.cwd, word) for word in writer.argv[1:] if not word.startswith("-")]
        sources = tuple(path for path in named[:-1] if not any(is_within(place, path) for place in places))
        return Copy(Files(TRACKED, sources), places)
    is_diff = writer.program == "git" and writer.operands[:1] == ["diff"]
    if not is_diff or not _PLAIN_DIFF_OPTIONS.issuperset(writer.options) or UNKNOWN in writer.cwd:
        return None
    words = writer.operands[1:]
    kinds = frozenset({Kind.STAGED if {"--cached", "--staged"} & writer.options.keys() else Kind.CHANGED})
    if words[:1] == ["HEAD"]:
        kinds, words = kinds | {Kind.STAGED}, words[1:]
    whole_tree = project if is_within(writer.cwd, project) else writer.cwd
    paths = tuple(resolve(writer.cwd, word) for word in words)
    return Copy(Files(kinds, paths or (whole_tree,)), places)
