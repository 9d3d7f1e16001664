"""What git's rules cannot say as data: refspecs, paths against branches, configuration and messages."""

import re
from collections.abc import Callable, Iterator

from interlock.model.text import UNKNOWN, WORK_TREE_DIFF, Arg, Unresolved, arg, is_unknown
from interlock.policy.checks.check import Check
from interlock.readers.programs.command_line import CommandLine
from interlock.readers.programs.git.config import setting
from interlock.readers.programs.git.options import BUILTINS

_FALSE = ("false", "no", "off", "0", "")
_NOW = re.compile(r"now|all|0|[0-9]{1,2}[. ]?(?:seconds?|minutes?)(?:[. ]ago)?")
_HOOK_FOLDER = re.compile(r"(?!/tmp/|/dev/)(?:.*/)?\.?(?:git[-_]?)?(?:hooks|husky)(?:/_)?/?")
_SKIPS_HOOKS: dict[str, Callable[[str], bool]] = {
    "HUSKY": lambda value: value == "0",
    "HUSKY_SKIP_HOOKS": lambda value: value in ("1", "true"),
    "LEFTHOOK": lambda value: value in ("0", "false"),
    "LEFTHOOK_EXCLUDE": bool,
    "SKIP": bool,
    "OVERCOMMIT_DISABLE": lambda value: value not in _FALSE,
    "SKIP_SIMPLE_GIT_HOOKS": lambda value: value == "1",
}

# `git checkout NAME` switches branch or overwrites a file, and only the name can say which.
_NO_REF = re.compile(r"^[./:]|/\.|/$|[*?[\\ ]")
_BRANCH_PREFIX = re.compile(
    r"(?:origin|upstream|refs|tags|feat|feature|fix|bugfix|hotfix|chore|release|releases|topic|deps|dependabot"
    r"|renovate|bump|wip|pr|users?)/"
)
_FILE = re.compile(
    r"\.(?!x$|rc\d*$|dev\d*$|beta\d*$|alpha\d*$|final$|post\d+$)[a-z][a-z0-9]{0,9}$"
    r"|(?:^|/)(?:[A-Z][a-z]+file(?:\.\w+)?|README|LICENSE|CHANGELOG|CODEOWNERS|VERSION|BUILD)$"
    r"|^(?:src|lib|tests|pkg|cmd|internal|packages|scripts|vendor)(?:/|$)"
)
_SETS_HOOKS = r"hookspath|(?:husky|lefthook|skip|overcommit)\w{0,32}\+?="
_SHOWS_FILE = r"(?:show|cat-file)\s+(?:(?:[-<>0-9]\S*|blob)\s+){0,9}[^\s:]{0,400}:"
_CHANGES_REF = re.compile(rf"(?<![^\s{UNKNOWN}])(?:delete|update) |^[ \t]*{UNKNOWN}", re.MULTILINE)
_TRAILER = re.compile(
    r"^[ \t]*(?:co-authored-by[ \t]*[:=]|(?:generated|assisted)-by[ \t]*[:=]|\W{0,4}generated (?:with|by) "
    r"\[?(?:claude|codex|copilot|cursor|gemini|chatgpt|ai\b))",
    re.IGNORECASE | re.MULTILINE,
)


def _configured(command_line: CommandLine, key: str) -> list[Arg]:
    """The values of `remote.NAME.key` that bear on a push."""
    remote = command_line.parsed.operands[1:2]
    pattern = (
        rf"remote\.{re.escape(remote[0].lower()) if remote and UNKNOWN not in remote[0] else '.*'}\.{key}"
    )
    return [
        value
        for name, values in command_line.config.items()
        if re.fullmatch(pattern, name)
        for value in values
    ]


def _refspecs(command_line: CommandLine, operands: list[Arg]) -> list[Arg]:
    return operands + _configured(command_line, "push") if command_line.config else operands


def _deletes(refspec: str) -> bool:
    return refspec.removeprefix("+").startswith(":") and len(refspec.removeprefix("+")) > 1


def _forced_refspecs(command_line: CommandLine, operands: list[Arg], _: str) -> Iterator[Arg]:
    yield from (
        spec for spec in _refspecs(command_line, operands) if spec.startswith("+") and not _deletes(spec)
    )


def _deleting_refspecs(command_line: CommandLine, operands: list[Arg], _: str) -> Iterator[Arg]:
    return filter(_deletes, _refspecs(command_line, operands))


def _mirrors(command_line: CommandLine, _operands: list[Arg], _: str) -> Iterator[Arg]:
    if word := command_line.parsed.first("--mirror"):
        yield word
    elif command_line.config:
        yield from (
            value for value in _configured(command_line, "mirror")[-1:] if value.lower() not in _FALSE
        )


def _stored_force(command_line: CommandLine, _operands: list[Arg], _: str) -> Iterator[Arg]:
    if (written := setting(command_line)) and written[0].startswith("remote."):
        key, value = written
        if (key.endswith(".push") and value[:1] == "+") or (key.endswith(".mirror") and value not in _FALSE):
            yield value


def _stored_hook_path(command_line: CommandLine, _operands: list[Arg], _: str) -> list[Arg]:
    match setting(command_line):
        case ("core.hookspath", path) if not (is_unknown(path) or _HOOK_FOLDER.fullmatch(path)):
            return [path]
    return []


def _hooks_disabled(command_line: CommandLine, _operands: list[Arg], _: str) -> Iterator[Arg]:
    start = command_line.invocation.argv[0].span[0]
    for path in command_line.config.get("core.hookspath", ())[-1:]:
        installs_hooks = path.span[1] < start and _HOOK_FOLDER.fullmatch(path)  # By an earlier `git config`.
        if not installs_hooks and path.removeprefix("./").rstrip("/") != ".git/hooks":
            yield arg(f"core.hooksPath={path}", command_line.parsed.operands[0].span)
    for name, skips in _SKIPS_HOOKS.items():
        if (value := command_line.invocation.env(name)) is not None and skips(value):
            yield arg(f"{name}={value}", command_line.parsed.operands[0].span)


def _hooks_removed(command_line: CommandLine, paths: list[Arg], _: str) -> list[Arg]:
    mode = " ".join(command_line.invocation.argv[1:3])
    disables = command_line.program != "chmod" or re.search(r"-[rw]*x|\b0?[0246][0-7]{2}\b", mode)
    installs = command_line.program == "mv" and not re.search(
        r"\.git/hooks|\.husky", command_line.parsed.operands[0]
    )
    return paths if disables and not installs else []


def _reset_mode(mode: str) -> Check:
    def causes(command_line: CommandLine, _operands: list[Arg], _: str) -> list[Arg]:
        modes = [
            name
            for name in command_line.parsed.given
            if name[2:] in ("soft", "mixed", "hard", "merge", "keep")
        ]
        return [command_line.parsed.given[mode]] if modes[-1:] == [mode] else []

    return Check(causes, mentions=mode[:3])


def _checked_out_paths(command_line: CommandLine, operands: list[Arg], _: str) -> list[Arg]:
    parsed = command_line.parsed
    if option := parsed.first("--patch", "--pathspec-from-file"):
        return [option]
    if parsed.separator is not None:
        return operands[max(parsed.separator - 1, 0) :]
    if parsed.first("-b", "-B", "--orphan", "--detach", "--track"):
        return []
    if len(operands) == 2 and isinstance(operands[0], Unresolved) and not operands[0].quoted:
        operands = operands[1:]  # It may as well be an option, or nothing.
    if len(operands) > 1 or parsed.first("--ours", "--theirs"):
        return operands[len(operands) > 1 :]
    return [
        word
        for word in operands
        if _NO_REF.search(word) or (_FILE.search(word) and not _BRANCH_PREFIX.match(word))
    ]


def _restored_paths(command_line: CommandLine, operands: list[Arg], _: str) -> list[Arg]:
    parsed = command_line.parsed
    if parsed.first("--staged") and not parsed.first("--worktree"):
        return []
    return operands or list(filter(None, [parsed.first("--patch", "--pathspec-from-file")]))


def _cleans(command_line: CommandLine, _operands: list[Arg], _: str) -> Iterator[Arg]:
    if option := command_line.parsed.first("--force", "--interactive"):
        yield option
    elif any(value.lower() in _FALSE for value in command_line.config.get("clean.requireforce", ())[-1:]):
        yield command_line.parsed.operands[0]


def _reverses_diff(command_line: CommandLine, operands: list[Arg], _: str) -> Iterator[Arg]:
    """A diff that was saved to a file first is not lost."""
    streams = [name for name in [*map(str, operands)] or ["-"] if name == "-" or name.startswith("/dev/")]
    if WORK_TREE_DIFF in map(command_line.invocation.read, streams):
        yield command_line.invocation.argv[-1]


def _overwrites_with_commit(command_line: CommandLine, operands: list[Arg], _: str) -> Iterator[Arg]:
    source = command_line.invocation.upstream
    if (
        source[:1] == ["git"]
        and source[1:2] in (["show"], ["cat-file"])
        and command_line.invocation.argv[0] != ">>"
    ):
        objects = [word for word in source[2:] if word[:1] != "-" and word != "blob"][:1]
        shown = (word.partition(":")[2] for word in objects if re.match(r"[^\s:]{0,99}:", word))
        if command_line.invocation.path(operands[0]) in map(command_line.invocation.path, shown):
            yield operands[0]


def _overwrites_branch(command_line: CommandLine, operands: list[Arg], _: str) -> list[Arg]:
    names_first_branch = command_line.parsed.first("-M") and operands in (
        ["main"],
        ["master"],
        ["master", "main"],
    )
    deletes = command_line.parsed.first("--delete", "-D", "--list", "--set-upstream-to")
    return (
        []
        if names_first_branch or deletes
        else operands[-1:]
        if command_line.parsed.first("-M", "-C")
        else operands[:1]
    )


def _is_local(ref: str) -> bool:
    return ref.startswith(("refs/heads/", "refs/stash", "refs/*", UNKNOWN)) or not ref.startswith("refs/")


def _fetches_over_branch(command_line: CommandLine, operands: list[Arg], _: str) -> Iterator[Arg]:
    for refspec in operands[1:]:
        target = refspec.partition(":")[2]
        prunes = command_line.parsed.first("--prune") and "*" in target
        if (
            target
            and _is_local(target)
            and (refspec.startswith("+") or command_line.parsed.first("--force") or prunes)
        ):
            yield refspec


def _updates_ref(command_line: CommandLine, operands: list[Arg], _: str) -> Iterator[Arg]:
    if option := command_line.parsed.first("--stdin"):
        script = command_line.invocation.stdin
        if script is None or _CHANGES_REF.search(script):
            yield arg("the refs on standard input", option.span)
    elif operands and not operands[0].startswith("refs/remotes/"):
        creates = len(operands) > 2 and not operands[2].strip("0")
        if command_line.parsed.first("-d") or (len(operands) > 1 and _is_local(operands[0]) and not creates):
            yield operands[0]


def _prunes_now(command_line: CommandLine, _operands: list[Arg], _: str) -> Iterator[Arg]:
    dates = command_line.parsed.all("--prune") or command_line.config.get("gc.pruneexpire", [])
    dates = [
        *dates[-1:],
        *(values[-1] for key, values in command_line.config.items() if key.startswith("gc.reflogexpire")),
    ]
    return (date for date in dates if _NOW.fullmatch(date.lower()))


def _unknown_verb(command_line: CommandLine, operands: list[Arg], _: str) -> Iterator[Arg]:
    verb, *rest = operands
    corrects = any(
        value not in ("0", "never", "false") for value in command_line.config.get("help.autocorrect", ())
    )
    if UNKNOWN in verb or (corrects and verb not in BUILTINS):
        yield verb
    elif verb in ("stash", "reflog", "worktree", "submodule"):
        yield from filter(is_unknown, rest[:1])
    elif verb in ("push", "reset", "commit", "checkout", "switch", "clean", "branch", "rm"):
        yield from (word for name, word in command_line.parsed.given.items() if UNKNOWN in name)


def _message(command_line: CommandLine) -> Arg | None:
    """The commit's message, if the command gives all of it."""
    parsed = command_line.parsed
    sources = parsed.all("--message", "--file", "--trailer")
    texts = [
        *parsed.all("--message"),
        *map(command_line.invocation.read, parsed.all("--file")),
        *parsed.all("--trailer"),
    ]
    return arg("\n\n".join(filter(None, texts)), sources[-1].span) if sources and None not in texts else None


def _forbidden_trailers(command_line: CommandLine, _operands: list[Arg], _: str) -> Iterator[Arg]:
    if (message := _message(command_line)) and (found := _TRAILER.search(message)):
        yield arg(found[0].strip(), message.span)


def _no_rationale(command_line: CommandLine, _operands: list[Arg], _: str) -> Iterator[Arg]:
    if (message := _message(command_line)) and UNKNOWN not in message:
        body = message.strip().splitlines()[1:]
        if all(not line.strip() or re.match(r"\w+(?:-\w+)+[:=]", line) for line in body):
            yield message


CHECKS = {
    "forced-refspec": Check(_forced_refspecs, mentions=r"\+"),
    "deleting-refspec": Check(_deleting_refspecs, mentions=r":(?<![a-z0-9]:)"),
    "mirror": Check(_mirrors, mentions="--m|mirror"),
    "stored-force": Check(_stored_force, mentions=r"\.push\b|mirror|--m"),
    "stored-hook-path": Check(_stored_hook_path, mentions="hookspath"),
    "hooks-disabled": Check(
        _hooks_disabled, words=("hookspath", "husky", "lefthook", "skip", "overcommit"), mentions=_SETS_HOOKS
    ),
    "hooks-removed": Check(_hooks_removed),
    "reset-hard": _reset_mode("--hard"),
    "reset-merge": _reset_mode("--merge"),
    "checked-out-paths": Check(_checked_out_paths, mentions=r"checkout(?! -b )|\s-(?:-|[a-z0-9]*p)"),
    "restored-paths": Check(_restored_paths),
    "cleans": Check(_cleans),
    "reverses-diff": Check(_reverses_diff),
    "overwrites-with-commit": Check(_overwrites_with_commit, mentions=_SHOWS_FILE, words=("show", "file")),
    "overwrites-branch": Check(_overwrites_branch),
    "fetches-over-branch": Check(_fetches_over_branch, mentions=":"),
    "updates-ref": Check(_updates_ref),
    "prunes-now": Check(_prunes_now),
    "unknown-verb": Check(_unknown_verb, words=("autocorrect",)),
    "forbidden-trailer": Check(_forbidden_trailers),
    "no-rationale": Check(_no_rationale),
}
