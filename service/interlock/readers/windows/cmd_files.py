"""The commands of cmd and the programs of Windows that act on files, each as its Unix equivalents."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

from interlock.model.text import FOUND, Arg, arg, has_glob
from interlock.readers.windows.host import Host

Translation = Callable[[Host, str, list[Arg]], Iterator[list[Arg]]]
"""From the host, the working folder and the words of a command, to the commands that do the same."""

_SWITCH = re.compile(r"/{1,2}([a-z?-]+)(?::.*)?", re.IGNORECASE)


def switches_of(words: list[Arg]) -> set[str]:
    """The names of the switches, in lower case. Git Bash needs their slash doubled."""
    return {switch[1].lower() for word in words[1:] if (switch := _SWITCH.fullmatch(word))}


def _paths(host: Host, cwd: str, words: list[Arg]) -> list[Arg]:
    given = (word for word in words[1:] if word and not _SWITCH.fullmatch(word))
    return [host.path(word.replace("[", "[[]"), cwd, word.span, is_pattern=True) for word in given]


def _command(words: list[Arg], name: str, paths: list[Arg]) -> list[Arg]:
    return [*(arg(word, words[0].span) for word in name.split()), *paths]


def _remove_folder(host: Host, cwd: str, words: list[Arg]) -> Iterator[list[Arg]]:
    if "s" in switches_of(words):
        yield _command(words, "rm -rf --", _paths(host, cwd, words))


def _delete(host: Host, cwd: str, words: list[Arg]) -> Iterator[list[Arg]]:
    """Given a folder, `del` deletes the files in it. With `/s`, it looks for a name in every folder below."""
    is_recursive = "s" in switches_of(words)
    paths = []
    for path in _paths(host, cwd, words):
        folder, _, name = path.rpartition("/")
        is_file = has_glob(name) or "." in name[1:]
        if is_recursive:
            paths.append(arg(f"{folder}/{FOUND}{name}" if is_file else f"{path}/{FOUND}*", path.span))
        else:
            paths.append(path)
    yield _command(words, "rm -f --", paths)


def _transfer(command: str, host: Host, cwd: str, words: list[Arg]) -> Iterator[list[Arg]]:
    paths = _paths(host, cwd, words)
    if len(words) > 1 and words[1].lower() == "nul":
        yield _command(words, "truncate -s 0", paths[1:])
    elif paths:
        yield _command(words, command, paths if len(paths) > 1 else [*paths, arg(cwd, words[0].span)])


def _rename(host: Host, cwd: str, words: list[Arg]) -> Iterator[list[Arg]]:
    for path in _paths(host, cwd, words)[:1]:
        yield _command(
            words, "mv -n --", [path, arg(f"{path.rpartition('/')[0]}/{words[-1]}", words[-1].span)]
        )


def _show(host: Host, cwd: str, words: list[Arg]) -> Iterator[list[Arg]]:
    yield _command(words, "cat --", _paths(host, cwd, words))


def _robocopy(host: Host, cwd: str, words: list[Arg]) -> Iterator[list[Arg]]:
    switches, paths = switches_of(words), _paths(host, cwd, words)
    if len(paths) < len(["source", "target"]) or "l" in switches:
        return
    source, target = paths[:2]
    mirrors = not switches.isdisjoint({"mir", "purge"})
    yield _command(
        words, "rsync -a --delete" if mirrors else "rsync -a", [arg(source + "/", source.span), target]
    )
    if "move" in switches:
        yield _command(words, "mv --", [source, target])


def _permissions(host: Host, cwd: str, words: list[Arg]) -> Iterator[list[Arg]]:
    switches = switches_of(words)
    changes = "takeown" in words[0].lower() or not switches.isdisjoint(
        {"grant", "deny", "reset", "setowner", "remove"}
    )
    if changes:
        option = "-R" if not switches.isdisjoint({"t", "r"}) else "-f"
        yield _command(words, f"chown {option} owner", _paths(host, cwd, words)[:1])


def _kill(host: Host, cwd: str, words: list[Arg]) -> Iterator[list[Arg]]:
    for switch, value in pairwise(words):
        if switch.lower().lstrip("/-") == "im":
            yield _command(words, "pkill", [arg(value.lower().removesuffix(".exe").strip("*"), value.span)])


FILE_COMMANDS: dict[str, Translation] = {
    "rd": _remove_folder,
    "rmdir": _remove_folder,
    "del": _delete,
    "erase": _delete,
    "copy": partial(_transfer, "cp --"),
    "move": partial(_transfer, "mv --"),
    "ren": _rename,
    "rename": _rename,
    "type": _show,
}
"""Those that are built into cmd."""

PROGRAMS: dict[str, Translation] = {
    "robocopy": _robocopy,
    "xcopy": partial(_transfer, "cp -r --"),
    "icacls": _permissions,
    "takeown": _permissions,
    "taskkill": _kill,
}
"""Those that any shell can run."""
