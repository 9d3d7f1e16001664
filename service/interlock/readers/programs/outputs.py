"""What a program prints or writes to files, where the command's own text decides it."""

import binascii
import re
from collections.abc import Callable, Iterator

from interlock.model.facts import CannotTell, GitSetup, Setup
from interlock.model.paths import basename, is_within
from interlock.model.text import (
    DOWNLOADED,
    ENVIRONMENT,
    FOUND,
    SETUP,
    SOME_NUMBER,
    UNKNOWN,
    WORK_TREE_DIFF,
    unescape,
)
from interlock.readers.invocation import Invocation
from interlock.readers.programs import formats
from interlock.readers.programs.access.network import CURL, WGET
from interlock.readers.programs.git.listings import listed_output
from interlock.readers.programs.options import Options
from interlock.readers.programs.path_outputs import PATH_PRINTERS
from interlock.readers.shell.evaluate.printed import any_of

DESTROY_PLAN = f"{UNKNOWN}(a plan to destroy)"
_EVERY_CONTAINER = f"{UNKNOWN}(every-container)"
_CONTAINER_LISTING = Options("f|filter= format= l|latest n|last= H|host= context=")
CRONTAB_LISTING = "/dev/(crontab -l)"
"""A made-up file, whose being written says that the command has listed the crontab."""
_DOTENV = re.compile(r"(?:.*/)?\.env(?:\.(?!example|sample|template|dist)[^/]*)?")
_ENCODERS = frozenset({"base64", "gzip", "xz", "zstd", "tar", "zip", "xxd", "tr", "sort", "jq"})
"""Programs whose output holds all that their input does."""
_PLANNERS = ("terraform", "tofu", "terragrunt")
WRITES_FILES = ("tee", "cp", "mv", "curl", "wget", "crontab", *_PLANNERS)
_TERRAFORM = Options("out= destroy", single_dash=True)
_PROCESS_IDS = f"{SOME_NUMBER}("
"""How the ids that a search for processes prints begin. What was searched for follows."""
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
    if _prints_environment(invocation):
        return ENVIRONMENT
    if model := _MODELS.get(program):
        return model(invocation)
    if program in _SILENT:
        return ""
    if program in _NEVER_EMPTY:
        return f"{SOME_NUMBER}\n"
    if program in _TESTS and not {"-q", "--quiet"}.isdisjoint(invocation.argv):
        return ""
    if program in _EDITORS and (lines := formats.edited_lines(program, invocation.argv[1:])):
        return any_of([_filtered(invocation, invocation.stdin or ""), *lines])
    if invocation.stdin is not None:
        return _filtered(invocation, invocation.stdin)
    is_setup = program in _SETUP_PROGRAMS or any(map(_SETUP_WORDS.fullmatch, invocation.argv[1:4]))
    return SETUP if is_setup else UNKNOWN


def _prints_environment(invocation: Invocation) -> bool:
    """Whether the output holds the whole environment or a `.env` file, in some encoding."""
    program, names = invocation.program, invocation.argv[1:]
    if program in ("env", "printenv"):
        return not names
    if program != "cat" and program not in _ENCODERS:
        return False
    if program != "cat" and ENVIRONMENT in (invocation.stdin or ""):
        return True
    return any(_DOTENV.fullmatch(name) and invocation.read(name) is None for name in names)


def _crontab(invocation: Invocation) -> str:
    if "-l" in invocation.argv:
        invocation.write(CRONTAB_LISTING, "")
    return f"{UNKNOWN}\n"


def _filtered(invocation: Invocation, text: str) -> str:
    """What comes out of a filter: some of the same paths or process ids, or else something unknown."""
    if listed := listed_output(invocation):
        return listed
    program = invocation.program
    selects = "grep" in program and not any(re.match(r"-\w*v|--inv", word) for word in invocation.argv)
    if selects and invocation.upstream[:1] == ["ps"]:
        return _process_ids(invocation)
    if program in _LINE_FILTERS and FOUND in text:
        return text.replace(f"{FOUND}*\n", f"{FOUND}(match)\n") if selects else text
    if program in (*_LINE_FILTERS, "awk", "cut") and text.startswith(_PROCESS_IDS):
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
    if words[:1] == ["--"]:
        words = words[1:]
    template, *values = words or [""]
    pieces = _FORMAT.split(template)
    at = 0
    while True:
        for place, piece in enumerate(pieces):
            if place % 2 == 0 or piece == "%":
                yield unescape(piece, nul="\n")
            else:
                yield _converted(piece, values[at] if at < len(values) else "")
                at += 1
        if not 0 < at < len(values):  # The template is used again while values are left.
            return


def _converted(conversion: str, value: str) -> str:
    if conversion == "q":
        return "'" + value.replace("'", "'\\''") + "'"
    if conversion == "b":
        return unescape(value, nul="\n")
    return value[:1] if conversion == "c" else value


def _cat(invocation: Invocation) -> str:
    texts = [invocation.read(name) for name in invocation.operands or ["-"]]
    return "".join(UNKNOWN if text is None else text for text in texts)


def _tee(invocation: Invocation) -> str:
    text = UNKNOWN if invocation.stdin is None else invocation.stdin
    for name in invocation.operands:
        invocation.write(name, text, appends="-a" in invocation.argv or "--append" in invocation.argv)
    return text


def _copy(invocation: Invocation) -> str:
    names = [word for word in invocation.argv[1:] if not word.startswith("-")]
    for source in names[:-1]:
        invocation.copy(source, names[-1])
        invocation.copy(source, f"{names[-1]}/{basename(source)}")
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
    is_named_for_url = bool(parsed.first("--remote-name")) if is_curl else not names
    if is_named_for_url:
        names += map(basename, parsed.operands)
    for name in names:
        invocation.write(name, DOWNLOADED)
    return DOWNLOADED


def _git(invocation: Invocation) -> str:
    argv = invocation.argv
    if argv[1:] == ["rev-parse", "--show-toplevel"]:
        return _work_tree(invocation) + "\n"
    if argv[1:] == ["rev-parse", "--show-cdup"]:
        root, cwd = _work_tree(invocation), invocation.cwd
        return "../" * cwd.count("/", len(root)) + "\n" if is_within(cwd, root) else UNKNOWN
    if listed := listed_output(invocation):
        return listed
    if "ls-files" in argv or "--name-only" in argv:
        return f"./{UNKNOWN}\n"
    if "rev-parse" not in argv and ("-q" in argv or "--quiet" in argv):
        return ""
    if argv[1:2] == ["diff"] and not any(".." in word for word in argv):
        return WORK_TREE_DIFF
    return formats.git_line(argv) or UNKNOWN


def _work_tree(invocation: Invocation) -> str:
    """The root of the repository. Where the disk does not say, the nearest folder that it could be."""
    cwd = invocation.cwd
    setup = None if UNKNOWN in cwd or invocation.site.is_remote else invocation.ask(GitSetup(cwd))
    if isinstance(setup, CannotTell):
        return UNKNOWN
    if not isinstance(setup, Setup) or not setup.root:
        return cwd
    below = setup.folder.removeprefix(setup.root)
    # Git resolves links, but the project is known by the name that the agent uses.
    return cwd.removesuffix(below) if cwd.endswith(below) else setup.root


def _terraform(invocation: Invocation) -> str:
    parsed = _TERRAFORM.parse(invocation.argv[1:])
    for name in parsed.all("--out"):
        invocation.write(name, DESTROY_PLAN if parsed.first("--destroy") else UNKNOWN)
    return UNKNOWN


def _process_ids(invocation: Invocation) -> str:
    """Some numbers, labelled with what was searched for, so that a rule can tell what `kill` is aimed at."""
    sought = "_".join(" ".join(invocation.argv[1:]).split())
    return f"{_PROCESS_IDS}{sought})\n"


def _container_ids(invocation: Invocation) -> str:
    """A listing of containers that nothing narrows is labelled, so that a rule can tell that it names all."""
    parsed = _CONTAINER_LISTING.parse(invocation.argv[1:])
    is_listing = parsed.operands in (["ps"], ["container", "ls"], ["container", "ps"], ["container", "list"])
    filters = (each for each in parsed.all("--filter") if each != "status=running")
    if is_listing and not any(filters) and not parsed.first("--latest", "--last"):
        return f"{_EVERY_CONTAINER}\n"
    return UNKNOWN


_MODELS: dict[str, Callable[[Invocation], str]] = {
    "echo": _echo,
    "cat": _cat,
    "crontab": _crontab,
    "tee": _tee,
    "cp": _copy,
    "mv": _copy,
    "base64": _base64,
    "curl": _download,
    "wget": _download,
    "git": _git,
    **PATH_PRINTERS,
    **dict.fromkeys(("docker", "podman", "nerdctl"), _container_ids),
    **dict.fromkeys(_PLANNERS, _terraform),
    **dict.fromkeys(("pgrep", "pidof", "lsof"), _process_ids),
}
