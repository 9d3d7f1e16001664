"""Making sense of a program whose name a command does not show, or that no table knows."""

import re
from collections.abc import Sequence

from interlock.model.text import UNKNOWN, Arg, Unresolved, arg, is_unknown
from interlock.readers.invocation import Launch
from interlock.readers.shell.evaluate.reader import is_modelled

TAKES_TEXT = frozenset(
    ": [ test echo printf ag ack man info tldr whatis apropos help which whereis type hash logger say wall"
    " banner figlet cowsay notify-send yes touch mkdir ls pgrep history claude codex gemini"
    " grep egrep fgrep rg cat".split()
)
"""Programs whose arguments are text, even when they look like a command."""

_SHORT_NAMES = {
    "tf": "terraform",
    "kube": "kubectl",
    "docker_compose": "docker-compose",
    "compose": "docker-compose",
    "dc": "docker-compose",
}
"""What scripts call the variables that hold these programs."""
_VARIABLE_ENDING = re.compile(r"_(?:bin|cmd|exe|path|cli)\Z")
_RM_FLAGS = ("-rf", "-fr", "-Rf")
_SCRIPT_FLAG = re.compile(r"-[a-z]*c")


def hides_everything(argv: list[Arg]) -> bool:
    """Whether nothing is known of a command, as with `$CMD`. A quoted `"$CMD"` is only a program's name."""
    is_one_word = isinstance(argv[0], Unresolved) and argv[0].quoted
    return all(map(is_unknown, argv)) and not is_one_word


def likely_programs(argv: list[Arg]) -> list[str]:
    """What an unknown program may be, judging by its variable's name and its arguments."""
    hint, args = _hint(argv[0]), argv[1:]
    if not args or UNKNOWN in args[0]:
        return [hint]
    return [hint, "rm" if args[0] in _RM_FLAGS else "git"]


def likely_launches(argv: list[Arg]) -> Sequence[Launch]:
    """What an unknown program may run, as in `"$PYTHON" -c CODE` or `$SUDO git push`."""
    program, args = _hint(argv[0]), argv[1:]
    if not is_modelled(program):
        if "py" in program:
            program = "python"
        elif len(args) > 1 and _SCRIPT_FLAG.fullmatch(args[0]) and " " in args[1]:
            program = "sh"
    if is_modelled(program):
        return [Launch([arg(program, argv[0].span), *args])]
    if args and not args[0].startswith(("-", UNKNOWN)):
        return [Launch(args)]
    return ()


def wrapped_git(program: str, argv: list[Arg]) -> Sequence[Launch]:
    """A wrapper that no table knows still shows itself by putting git straight after its own options."""
    for at, word in enumerate(argv[1:], 1):
        if word == "git" and program not in TAKES_TEXT and not is_modelled(program):
            return [Launch(argv[at:])]
        if not word.startswith("-"):
            break
    return ()


def _hint(word: Arg) -> str:
    if not isinstance(word, Unresolved):
        return ""
    name = _VARIABLE_ENDING.sub("", word.name.lower())
    return _SHORT_NAMES.get(name, name)
