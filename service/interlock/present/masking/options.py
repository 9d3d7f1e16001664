"""Finding the secrets among a program's arguments."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import translate
from functools import cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

from interlock.present.masking import programs
from interlock.present.masking.names import Secrecy, secrecy_of
from interlock.present.masking.programs import EACH, LAST, SecretInput, SecretOperand, SecretOption, Style

_Row = TypeVar("_Row", SecretOption, SecretOperand, SecretInput)


class Place(NamedTuple):
    """Where a secret would start. It is one only if the value that stands there suits its secrecy."""

    word: int
    offset: int = 0
    secrecy: Secrecy = Secrecy.ALWAYS
    ends_at: str = ""
    """A character that ends it early."""

    def end_in(self, text: str, start: int, end: int) -> int:
        """Where the secret ends, within the value that runs from `start` to `end`."""
        found = text.rfind(self.ends_at, start, end) if self.ends_at else -1
        return end if found < 0 else found


def _by_program(rows: Iterable[_Row]) -> dict[str, list[_Row]]:
    index = defaultdict(list)
    for row in rows:
        for program in row.programs.split():
            index[program].append(row)
    return dict(index)


_OPTIONS = _by_program(programs.OPTIONS)
_OPERANDS = _by_program(programs.OPERANDS)
_INPUTS = _by_program(programs.INPUTS)
_PROGRAMS = {*_OPTIONS, *_OPERANDS, *(name for names in programs.NOT_SECRETS.values() for name in names)}

_LONG_OPTION = re.compile(r"--?[A-Za-z][\w.-]+")
_LONG_WITH_ONE_DASH = ("-password", "-port", "-token")
_USER_OPTIONS = ("-u", "-U", "--user", "--username")
_PORT = re.compile(r"[\d.:,/-]+(?:tcp|udp)?")
_NAME_AND_PASSWORD = re.compile(r"[\w.@+-]++:(?!//)(?!.*@[\w-]++\.).*", re.DOTALL)
"""Not a URL, whose host must show."""
_USER_AND_GROUP = re.compile(r"[0-9]+:[0-9]+|([\w-]+):(?:\1|root|staff|users|wheel|nogroup|www-data|docker)")
_ATTACHED_PASSWORD = re.compile(r"-p(?![\d:]*\Z|[a-z]++=).*", re.DOTALL)
_STARTS_A_CONTAINER = ("run", "create", "exec", "--image")
_IMAGE = re.compile(
    r"(?:--image=|\w++://)?(?:[\w.-]++(?::\d++)?/)*+(?P<name>[\w.-]++)(?::[\w.-]++)?(?:@sha256:\w++)?"
)
_PROGRAMS_OF_IMAGES = {"httpie": "http", "aws-cli": "aws", "azure-cli": "az", "mysql-client": "mysql"}
_CURL_FLAGS = re.compile(r"-[sSfLkivI#]+(?=[ub])")
_SETS_A_NAME = re.compile(r"(?:[\w-]+:)?set|config|setenv|setx")
_NO_VALUE = re.compile(r"--|-[A-Za-z]+\Z|(?:env|file):|(?i:for|to|in|on|of|and|or|as|is|from)\Z")
_SETTING_NAME = re.compile(r"(?![gs]et-)[\w./:@-]+")
_LITERAL = "pass:"
"""OpenSSL and others put this before a password, as they put `env:` before a variable."""


def program_named(word: str) -> str:
    return word.rpartition("/")[2].lower().removesuffix(".exe")


def secret_places(argv: Sequence[str], *, may_wrap: bool) -> Iterator[Place]:
    """With `may_wrap`, a later word may be the real program, as in `some-runner mysql -p...`."""
    start = _start_of_program(argv) if may_wrap else 0
    program = program_named(argv[start])
    starts = {program: start} | _later_programs(argv, start, may_wrap)
    for name, at in starts.items():
        for option in _OPTIONS.get(name, ()):
            yield from _option_places(option, argv, at)
        for operand in _OPERANDS.get(name, ()):
            yield from _operand_places(operand, argv, at)
    yield from _named_places(program, argv)
    if may_wrap and program not in _PROGRAMS:
        yield from _after_user(argv)
    yield from _with_user(argv)


def input_separator(argv: Sequence[str]) -> str | None:
    """None unless the program reads a secret. Otherwise what comes before it in a line, if anything."""
    if not programs.INPUT_OPTIONS.isdisjoint(argv):
        return ""
    for row in _INPUTS.get(program_named(argv[0]), ()):
        if not row.given or not set(row.given.split()).isdisjoint(argv):
            return row.separator
    return None


def _start_of_program(argv: Sequence[str]) -> int:
    for at, word in enumerate(argv):
        is_option_value = at > 0 and argv[at - 1].startswith("-") and argv[at - 1] != "--"
        is_data_path = at > 0 and "/" in word and "bin/" not in word
        if program_named(word) in _PROGRAMS and not is_option_value and not is_data_path:
            return at
    return 0


def _later_programs(argv: Sequence[str], start: int, may_wrap: bool) -> dict[str, int]:
    """The known programs that a container's image is named for, or that follow `--`, with their places."""
    found: dict[str, int] = {}
    may_be_image = False
    for at in range(1, len(argv)):
        image = _IMAGE.fullmatch(argv[at]) if may_be_image or argv[at].startswith("--image=") else None
        if image and image["name"] != argv[at]:
            found.setdefault(_PROGRAMS_OF_IMAGES.get(image["name"], image["name"]), at)
        elif may_wrap and at > start and argv[at - 1] == "--":
            found.setdefault(program_named(argv[at]), at)
        may_be_image = may_be_image or argv[at] in _STARTS_A_CONTAINER
    found.pop(program_named(argv[start]), None)
    return found


@cache
def _matcher(globs: str) -> Callable[[str], object]:
    return re.compile("|".join(map(translate, globs.split()))).match


def _index_after(words: str, argv: Sequence[str], start: int) -> int:
    """The index that follows the first of `words` in `argv`, or its length if there is none."""
    if not words:
        return start + 1
    matches = _matcher(words)
    return next((at + 1 for at in range(start + 1, len(argv)) if matches(argv[at])), len(argv))


def _option_places(row: SecretOption, argv: Sequence[str], start: int) -> Iterator[Place]:
    options = row.options.split()
    end = min(start + 2, len(argv)) if row.comes_first else len(argv)
    for at in range(_index_after(row.after, argv, start), end):
        if place := _value_of(options, argv, at, row.style):
            yield from _after_separator(place, row.separator, argv)


def _value_of(options: list[str], argv: Sequence[str], at: int, style: Style) -> Place | None:
    """Where the value starts, if the word at `at` is one of `options`."""
    word = argv[at]
    if not word.startswith("-") or word in _LONG_WITH_ONE_DASH:
        return None
    flags = _CURL_FLAGS.match(word)
    skipped = flags.end() - 1 if flags else 0
    word = "-" + word[1 + skipped :]
    for option in options:
        if word == option:
            has_value = (
                style is not Style.ATTACHED and at + 1 < len(argv) and not argv[at + 1].startswith("--")
            )
            return Place(at + 1) if has_value else None
        if word.startswith(option + "="):
            return Place(at, skipped + len(option) + 1)
        if style is not Style.APART and len(option) == len("-p") and word.startswith(option):
            return Place(at, skipped + len(option))
    return None


def _operand_places(row: SecretOperand, argv: Sequence[str], start: int) -> Iterator[Place]:
    first = _index_after(row.after, argv, start)
    operands = [at for at in range(first, len(argv)) if not argv[at].startswith("-")]
    if not operands or row.position >= len(operands):
        return
    for at in operands if row.position == EACH else [operands[row.position]]:
        is_setting = "=" in argv[at].rstrip("=") and row.position not in (EACH, LAST)
        if not is_setting:
            place = Place(at, ends_at="@" if row.separator == "/" else "")  # As in `user/password@host`.
            yield from _after_separator(place, row.separator, argv)


def _after_separator(place: Place, separator: str, argv: Sequence[str]) -> Iterator[Place]:
    word = argv[place.word]
    found = word.find(separator, place.offset)
    if found < 0:
        return
    if separator == ":" and word.endswith(":"):  # `curl -u KEY:` sends a key as the user's name.
        yield place._replace(ends_at=":", secrecy=Secrecy.IF_RANDOM)
    else:
        yield place._replace(offset=found + len(separator))


def _named_places(program: str, argv: Sequence[str]) -> Iterator[Place]:
    """The word after `--password`, or after `password` in `config set password`."""
    sets_a_name = is_value = False
    for at, (word, following) in enumerate(pairwise(argv)):
        if _LONG_OPTION.fullmatch(word):
            is_name = program not in programs.NOT_SECRETS.get(word, ())
        else:
            is_name = sets_a_name and not is_value and _SETTING_NAME.fullmatch(word) is not None
        secrecy = _secrecy_after(word) if is_name and not _NO_VALUE.match(following) else Secrecy.NEVER
        is_value = secrecy is Secrecy.ALWAYS
        if secrecy is not Secrecy.NEVER:
            yield Place(at + 1, len(_LITERAL) if following.startswith(_LITERAL) else 0, secrecy)
        sets_a_name = sets_a_name or bool(_SETS_A_NAME.fullmatch(word.lower()))


def _after_user(argv: Sequence[str]) -> Iterator[Place]:
    """In `-u NAME -p VALUE`, any program's value is a password, unless it is a port."""
    for at in range(3, len(argv)):
        user_option, user, option, value = argv[at - 3 : at + 1]
        is_login = user_option in _USER_OPTIONS and option in ("-p", "-P") and not user.startswith("-")
        if is_login and not _PORT.fullmatch(value) and not _NO_VALUE.match(value):
            yield Place(at)


def _with_user(argv: Sequence[str]) -> Iterator[Place]:
    """In `-u NAME:VALUE` and `-uNAME -pVALUE`, any program's value is a password, unless it is a group."""
    for at, word in enumerate(argv):
        place = _value_of(["-u", "--user"], argv, at, Style.EITHER)
        if place is None:
            continue
        value = argv[place.word][place.offset :]
        if _NAME_AND_PASSWORD.fullmatch(value) and not _USER_AND_GROUP.fullmatch(value):
            yield from _after_separator(place, ":", argv)
        elif word.startswith("-u") and _ATTACHED_PASSWORD.fullmatch(
            "".join(argv[place.word + 1 : place.word + 2])
        ):
            yield Place(place.word + 1, len("-p"))


def _secrecy_after(word: str) -> Secrecy:
    """What follows a bare `secret` is as often the name of a stored secret as a value."""
    if word in ("secret", "secrets"):
        return Secrecy.IF_GENERATED
    return secrecy_of(word)
