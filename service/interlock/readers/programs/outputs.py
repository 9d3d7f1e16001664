"""What a program prints or writes to files, where the command's own text decides it."""

import binascii
import re
from collections.abc import Callable, Iterator

from interlock.model.paths import basename, resolve
from interlock.model.text import DOWNLOADED, FOUND, SETUP, UNKNOWN, WORK_TREE_DIFF, unescape
from interlock.readers.invocation import Invocation
from interlock.readers.programs import formats
from interlock.readers.programs.access.network import CURL as CURL
from interlock.readers.programs.access.network import WGET as WGET
from interlock.readers.programs.fanout import found_paths
from interlock.readers.programs.options import Options
from interlock.readers.shell.evaluate.printed import any_of

DESTROY_PLAN = f"{UNKNOWN}(a plan to destroy)"
_PLANNERS = ("terraform", "tofu", "terragrunt")
WRITES_FILES = ("tee", "cp", "mv", "curl", "wget", *_PLANNERS)
_TERRAFORM = Options("out= destroy", single_dash=True)
_MKTEMP = Options("p= tmpdir? suffix= t")
_FORMAT = re.compile(r"%[-+ #0-9.]*([a-zA-Z%])")
_SILENT = frozenset(
    {":", "true", "false", "test", "[", "sleep", "mkdir", "touch", "chmod", "rm", "exit", "return", "wait"}
)
_EDITORS = frozenset({"sed", "gsed", "awk", "gawk", "mawk"})
_TESTS = frozenset({"grep", "rg", "diff", "cmp"})
_LINE_FILTERS = frozenset({"grep", "egrep", "rg", "sort", "uniq", "head", "tail", "tac", "shuf"})
_NEVER_EMPTY = frozenset({"date", "whoami", "id", "uname", "hostname", "uuidgen", "nproc", "seq", "wc"})
_SETUP_PROGRAMS = frozenset({"ssh-agent", "dircolors", "lesspipe", "keychain", "dbus-launch", "luarocks"})
_SETUP_PROGRAMS |= {"register-python-argcomplete"}
_SETUP_WORDS = re.compile(
    r"(?:--)?(?:init|env|shellenv|hook|activate|export|completions?|[\w-]+-(?:env|init|hook|completion)|alias"
    r"|shell\.\w+|signin|export-credentials|bash|zsh)"
)


def output(invocation: Invocation) -> str:
    program = invocation.program
    if model := _MODELS.get(program):
        return model(invocation)
    if program in _SILENT:
        return ""
    if program in _NEVER_EMPTY:
        return f"0{UNKNOWN}\n"
    if program in _TESTS and not {"-q", "--quiet"}.isdisjoint(invocation.argv):
        return ""
    if program in _EDITORS and (lines := formats.edited_lines(program, invocation.argv[1:])):
        return any_of([_filtered(invocation, invocation.stdin or ""), *lines])
    if invocation.stdin is not None:
        return _filtered(invocation, invocation.stdin)
    is_setup = program in _SETUP_PROGRAMS or any(map(_SETUP_WORDS.fullmatch, invocation.argv[1:4]))
    return SETUP if is_setup else UNKNOWN


def _filtered(invocation: Invocation, text: str) -> str:
    """What comes out of a filter: some of the same paths or process ids, or else something unknown."""
    program = invocation.program
    selects = "grep" in program and not any(re.match(r"-\w*v|--inv", word) for word in invocation.argv)
    if selects and invocation.upstream[:1] == ["ps"]:
        return _process_ids(invocation)
    if program in _LINE_FILTERS and FOUND in text:
        return text.replace(f"{FOUND}*\n", f"{FOUND}(match)\n") if selects else text
    if program in (*_LINE_FILTERS, "awk", "cut") and text.startswith(f"0{UNKNOWN}("):
        return text
    return DOWNLOADED if DOWNLOADED in text else UNKNOWN


def _echo(invocation: Invocation) -> str:
    words = invocation.argv[1:]
    count = next((at for at, word in enumerate(words) if not re.fullmatch(r"-[neE]+", word)), len(words))
    flags, text = "".join(words[:count]), " ".join(words[count:])
    if "E" not in flags:  # dash and zsh decode escapes even without -e.
        text = unescape(text.replace("\\0", "\\"), nul="\n") if "e" in flags else text.replace("\\n", "\n")
    return text if "n" in flags else text + "\n"


def formatted(words: list[str]) -> Iterator[str]:
    """The pieces that `printf` prints."""
    template, *values = words[words[:1] == ["--"] :] or [""]
    pieces = _FORMAT.split(template)
    at = 0
    while True:
        for place, piece in enumerate(pieces):
            if place % 2 == 0 or piece == "%":
                yield unescape(piece, nul="\n")
            else:
                value = values[at] if at < len(values) else ""
                at += 1
                if piece == "q":
                    value = "'" + value.replace("'", "'\\''") + "'"
                yield unescape(value, nul="\n") if piece == "b" else value[:1] if piece == "c" else value
        if not 0 < at < len(values):
            return


def _cat(invocation: Invocation) -> str:
    texts = [invocation.read(name) for name in invocation.operands or ["-"]]
    return "".join(UNKNOWN if text is None else text for text in texts)


def _tee(invocation: Invocation) -> str:
    text = UNKNOWN if invocation.stdin is None else invocation.stdin
    for name in invocation.operands:
        invocation.write(name, text, appends="-a" in invocation.argv or "--append" in invocation.argv)
    return text


def _copy(invocation: Invocation) -> str:
    names = invocation.operands
    if len(names) > 1 and (text := invocation.read(names[-2])) is not None:
        invocation.write(names[-1], text)
        invocation.write(f"{names[-1]}/{basename(names[-2])}", text)
    return ""


def _base64(invocation: Invocation) -> str:
    text = _cat(invocation)
    if UNKNOWN in text or not any(re.fullmatch(r"-\w*[dD]\w*|--d\w*", word) for word in invocation.argv):
        return DOWNLOADED if DOWNLOADED in text else UNKNOWN
    try:
        return binascii.a2b_base64(text).decode(errors="replace")
    except ValueError:
        return UNKNOWN


def _download(invocation: Invocation) -> str:
    is_curl = invocation.program == "curl"
    parsed = (CURL if is_curl else WGET).parse(invocation.argv[1:])
    names: list[str] = [*parsed.all("--output", "--output-document")]
    if parsed.first("--remote-name") if is_curl else not names:
        names += map(basename, parsed.operands)
    for name in names:
        invocation.write(name, DOWNLOADED)
    return DOWNLOADED


def _mktemp(invocation: Invocation) -> str:
    parsed = _MKTEMP.parse(invocation.argv[1:])
    in_temp = not parsed.operands or parsed.first("-t", "--tmpdir")
    folder = parsed.last("-p", "--tmpdir") or ("/tmp" if in_temp else invocation.cwd)
    template = parsed.operands[0] if parsed.operands else "tmp.XXXXXX"
    return f"{resolve(invocation.local_path(folder), template)}{invocation.argv[0].span[0]}\n"


def _git(invocation: Invocation) -> str:
    argv = invocation.argv
    if argv[1:] == ["rev-parse", "--show-toplevel"]:
        return invocation.cwd + "\n"  # The nearest folder that it could be.
    if "ls-files" in argv or "--name-only" in argv:
        return f"./{UNKNOWN}\n"
    if "rev-parse" not in argv and ("-q" in argv or "--quiet" in argv):
        return ""
    if argv[1:2] == ["diff"] and not any(".." in word for word in argv):
        return WORK_TREE_DIFF
    return formats.git_line(argv) or UNKNOWN


def _terraform(invocation: Invocation) -> str:
    parsed = _TERRAFORM.parse(invocation.argv[1:])
    for name in parsed.all("--out"):
        invocation.write(name, DESTROY_PLAN if parsed.first("--destroy") else UNKNOWN)
    return UNKNOWN


def _ls(invocation: Invocation) -> str:
    names = invocation.operands
    if not names or not all(
        "*" in name or any(re.match(r"-\w*d", word) for word in invocation.argv) for name in names
    ):
        names = ["*"]  # The names within a folder, without that folder.
    return "".join(
        f"{folder or '.'}/{FOUND}{name}\n"
        for folder, _, name in (n.rstrip("/").rpartition("/") for n in names)
    )


def _process_ids(invocation: Invocation) -> str:
    """Some numbers, labelled with what was searched for, so that a rule can tell what `kill` is aimed at."""
    return f"0{UNKNOWN}({'_'.join(' '.join(invocation.argv[1:]).split())})\n"


def _each(rewrite: Callable[[Invocation, str], str]) -> Callable[[Invocation], str]:
    return lambda invocation: "".join(f"{rewrite(invocation, word)}\n" for word in invocation.operands[:1])


_WHICH = _each(lambda _, name: f"/usr/bin/{basename(name)}")
_MODELS: dict[str, Callable[[Invocation], str]] = {
    "echo": _echo,
    "cat": _cat,
    "tee": _tee,
    "cp": _copy,
    "mv": _copy,
    "base64": _base64,
    "curl": _download,
    "wget": _download,
    "mktemp": _mktemp,
    "git": _git,
    "pwd": lambda invocation: invocation.cwd + "\n",
    "find": lambda invocation: "".join(f"{path}\n" for path in found_paths(invocation.argv)),
    "which": _WHICH,
    "type": _WHICH,
    "command": _WHICH,
    "basename": _each(lambda _, path: basename(path)),
    "dirname": _each(
        lambda _, path: path.rstrip("/").rpartition("/")[0] or (UNKNOWN if UNKNOWN in path else ".")
    ),
    "realpath": _each(Invocation.local_path),
    "readlink": lambda invocation: _MODELS["realpath"](invocation) if "-f" in invocation.argv else UNKNOWN,
    "ls": _ls,
    **dict.fromkeys(_PLANNERS, _terraform),
    **dict.fromkeys(("pgrep", "pidof", "lsof"), _process_ids),
}
