"""The scripts in `package.json` that npm, pnpm, yarn, bun and the task runners run."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from interlock.model.text import Arg
from interlock.readers.follower import Follower
from interlock.readers.invocation import Invocation, Launch
from interlock.readers.programs.options import Options, Parsed
from interlock.readers.programs.scripts.manifests import Manifests, Package
from interlock.readers.programs.scripts.sources import is_running, launch_of
from interlock.readers.programs.wrappers import split_quoted

_SHARED = "h|help version ignore-scripts if-present silent dry-run loglevel= registry= g|global"
_OPTIONS = {
    "npm": Options(f"{_SHARED} C|prefix|dir= w|workspace|filter= ws|workspaces|recursive s f|force"),
    "pnpm": Options(f"{_SHARED} C|prefix|dir= F|filter= r|recursive w|workspace-root s parallel stream"),
    "yarn": Options(f"{_SHARED} cwd|dir= s T|top-level|workspace-root"),
    "bun": Options(f"{_SHARED} cwd|dir= F|filter= workspaces|recursive b|bun"),
}
_FOREACH = Options("from|include|filter= exclude= j|jobs=")
_RUN_ALL = Options("max-parallel= npm-path=")
_MONOREPO = Options("F|scope|filter= concurrency= cache-dir= log-order= output-logs= dry|dry-run?")

_RUN_VERBS = ("run", "run-script", "rum", "urn")
_SHORTCUTS = {
    "t": "test",
    "tst": "test",
    "test": "test",
    "start": "start",
    "stop": "stop",
    "restart": "restart",
}
_INSTALL = ("preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare")
_PACK = ("prepack", "prepare", "postpack")
_LIFECYCLES = {
    **dict.fromkeys(("install", "i", "ci"), _INSTALL),
    "pack": _PACK,
    "publish": ("prepublishOnly", *_PACK, "publish", "postpublish"),
    "version": ("preversion", "version", "postversion"),
}
_OWN_VERBS = frozenset(
    "add remove update upgrade up link unlink list ls why audit outdated exec dlx x create init config cache"
    " info store".split()
)
"""Words that pnpm, yarn and bun never take for a script's name."""
_BUN_VERBS = frozenset({"test", "build"})


@dataclass(frozen=True, slots=True)
class _Task:
    """Some scripts to run in some packages."""

    patterns: list[str]
    """The names of the scripts. A `*` stands for any text but a colon, and `**` for any."""
    arguments: list[str] = field(default_factory=list)
    folder: str = "."
    members: list[str] | None = None
    """The selectors of the workspace's packages to run in, where none means all. None for one package."""
    in_root: bool = False
    has_hooks: bool = True
    """Whether `preNAME` and `postNAME` run around each script."""


def launches(invocation: Invocation, follower: Follower) -> Iterator[Launch]:
    if not (follower.inspector.sees_disk or invocation.files):
        return
    manifests = Manifests(invocation, follower.inspector)
    for task in _TASKS[invocation.program](invocation):
        for package in _packages(task, manifests, invocation.local_path(task.folder)):
            follower.budget.produce(len(package.source.text))
            for name, script in _scripts(task, package):
                identity = f"{package.source.path} {name}"
                if not is_running(identity, invocation):
                    yield launch_of(
                        identity, script, package.line_of(name), package.source.folder, invocation
                    )


def _packages(task: _Task, manifests: Manifests, folder: str) -> list[Package]:
    if task.members is not None:
        return list(manifests.members(folder, task.members))
    package = manifests.root(folder) if task.in_root else manifests.nearest(folder)
    return [package] if package else []


def _scripts(task: _Task, package: Package) -> Iterator[tuple[str, str]]:
    """The name and text of each script that runs, in order."""
    scripts = package.scripts
    for pattern in task.patterns:
        for name in (name for name in scripts if _is_named(name, pattern)):
            if task.has_hooks and f"pre{name}" in scripts:
                yield f"pre{name}", scripts[f"pre{name}"]
            yield name, f"{scripts[name]} {shlex.join(task.arguments)}"
            if task.has_hooks and f"post{name}" in scripts:
                yield f"post{name}", scripts[f"post{name}"]


def _is_named(name: str, pattern: str) -> bool:
    if "*" not in pattern:
        return name == pattern
    return fnmatchcase(name, pattern) and ("**" in pattern or name.count(":") == pattern.count(":"))


def _npm(invocation: Invocation) -> Iterator[_Task]:
    """npm's own options may stand anywhere before `--`."""
    for parsed in _OPTIONS["npm"].parse(invocation.argv[1:]).readings():
        match parsed.operands:
            case [verb, name, *arguments] if verb in _RUN_VERBS:
                yield from _script_task(name, arguments, parsed)
            case [verb, *arguments] if verb in _SHORTCUTS:
                yield from _script_task(_SHORTCUTS[verb], arguments, parsed)
            case [verb, *arguments]:
                yield from _lifecycle_task(verb, arguments, parsed)


def _other_manager(invocation: Invocation) -> Iterator[_Task]:
    """pnpm, yarn and bun run a script without `run`, and pass it all that follows its name."""
    options = _OPTIONS[invocation.program]
    for parsed in options.leading(invocation.argv[1:]):
        match parsed.operands:
            case ["workspace", member, "run", name, *arguments] | ["workspace", member, name, *arguments]:
                yield _Task([name], [*arguments], members=[member])
            case ["workspaces", "run", name, *arguments]:
                yield _Task([name], [*arguments], members=[])
            case ["workspaces", "foreach", *rest]:
                yield from _yarn_foreach(rest)
            case [verb, *rest] if verb in _RUN_VERBS:
                leading = invocation.argv[1 : len(invocation.argv) - len(parsed.operands)]
                for inner in options.leading([*leading, *rest]):
                    yield from _script_task("".join(inner.operands[:1]), inner.operands[1:], inner)
            case [verb, *rest] if verb in _LIFECYCLES:
                yield from _lifecycle_task(
                    verb, options.parse(rest).operands, options.parse(invocation.argv[1:])
                )
            case [verb, *rest] if not _is_own_verb(verb, invocation.program):
                yield from _script_task(_SHORTCUTS.get(verb, verb), rest, parsed)
            case [] if invocation.program == "yarn":
                yield from _lifecycle_task("install", [], parsed)


def _is_own_verb(word: str, program: str) -> bool:
    return word in _OWN_VERBS or (program == "bun" and word in _BUN_VERBS)


def _yarn_foreach(args: list[Arg]) -> Iterator[_Task]:
    for parsed in _FOREACH.leading(args):
        words = parsed.operands[1:] if parsed.operands[:1] == ["run"] else parsed.operands
        selectors = [*parsed.all("--filter"), *(f"!{name}" for name in parsed.all("--exclude"))]
        yield _Task([*words[:1]], [*words[1:]], members=selectors)


def _script_task(name: str, arguments: list[Arg], parsed: Parsed) -> Iterator[_Task]:
    if name and not parsed.first("--help", "--version"):
        passed = arguments[1:] if arguments[:1] == ["--"] else arguments
        yield _task([name], [*passed], parsed, has_hooks=not parsed.is_on("--ignore-scripts"))


def _lifecycle_task(verb: str, operands: list[Arg], parsed: Parsed) -> Iterator[_Task]:
    # With operands, `install` adds other packages and runs no script of this one; `version` needs one.
    is_for_this_package = bool(operands) == (verb == "version")
    if (
        verb in _LIFECYCLES
        and is_for_this_package
        and not parsed.first("--ignore-scripts", "--global", "--help")
    ):
        yield _task([*_LIFECYCLES[verb]], [], parsed, has_hooks=False)


def _task(patterns: list[str], arguments: list[str], parsed: Parsed, has_hooks: bool) -> _Task:
    members: list[str] | None = [*parsed.all("--filter")] if parsed.first("--filter", "--recursive") else None
    in_root = bool(parsed.first("--workspace-root"))
    return _Task(patterns, arguments, parsed.last("--dir") or ".", members, in_root, has_hooks)


def _run_all(invocation: Invocation) -> Iterator[_Task]:
    parsed = _RUN_ALL.parse(invocation.argv[1:])
    for word in parsed.operands[: parsed.separator]:
        words = [each for each in split_quoted(word) if each != "--"]
        yield _Task(words[:1], words[1:])


def _concurrently(invocation: Invocation) -> Iterator[_Task]:
    for word in invocation.argv[1:]:
        if found := re.match(r"(?:npm|pnpm|yarn|bun|node):(\S+)", word):
            yield _Task([found[1].replace("*", "**")])


def _monorepo(invocation: Invocation) -> Iterator[_Task]:
    """`turbo run TASK...` and `lerna run SCRIPT` run a script in each package that has it."""
    parsed = _MONOREPO.parse(invocation.argv[1:])
    names = parsed.operands[: parsed.separator]
    if names[:1] == ["run"]:
        names = names[1:]
    elif invocation.program == "lerna":
        return
    if names and not parsed.first("--dry-run"):
        yield _Task([*names], members=[*parsed.all("--filter")])


def _node(invocation: Invocation) -> Iterator[_Task]:
    parsed = Options("run=").parse(invocation.argv[1:], stops=True)
    for name in parsed.all("--run"):
        yield _Task([name], [*parsed.operands], has_hooks=False)


_TASKS: dict[str, Callable[[Invocation], Iterator[_Task]]] = {
    "npm": _npm,
    **dict.fromkeys(("pnpm", "yarn", "bun"), _other_manager),
    **dict.fromkeys(("run-s", "run-p", "npm-run-all", "npm-run-all2"), _run_all),
    **dict.fromkeys(("concurrently", "conc"), _concurrently),
    **dict.fromkeys(("turbo", "lerna"), _monorepo),
    "node": _node,
}
PROGRAMS = frozenset(_TASKS)
