"""Whether some text may name a guarded path, or a folder that holds one."""

import re
from collections.abc import Iterable

from interlock.model.regex_set import RegexSet, literally
from interlock.model.text import FOUND, MARKERS
from interlock.policy.needs import longest_literal
from interlock.policy.path_patterns import ANYWHERE, ROOT, PathPattern

_END_OF_NAME = r"(?:[^\w.-]|$)"
_END_OF_PATH = r"/*(?:[^\w./-]|$)"
_GLOB = rf"[*?[{FOUND[-1]}]"
_GLOB_IN_NAME = rf"[^\s/]*{_GLOB}"
_HOME_FOLDER = r"(?:(?:(?:var/+)?home|users)(?:/+[^\s/]+)?|root|var)"
_ROOT = rf"(?:^|[^\w.*?\])/{literally(MARKERS)}-])/(?:/|\./)*"
_NOT_AFTER_A_FOLDER = r"(?:(?:^|[^a-z0-9/])[a-z0-9]*|/)"
"""What comes before a slash that may be the root. The second in `/home/dev` is not."""

_MAY_LEAD_ANYWHERE = (
    r"~",
    r"(?:^|[^\w.])\.\.(?:[^\w.]|$)",
    r"(?:^|\s)-[a-z]+(?:\.\.|/)",  # Such a path is attached to its option.
    rf"{_ROOT}{_HOME_FOLDER}?[/.]*(?:[\s:,;=]|$)",  # The root, or a home folder.
    rf"{_ROOT}(?:{_HOME_FOLDER}/[/.]*)?{_GLOB_IN_NAME}",  # A glob straight under one of those.
)
_EVERYTHING = "^"


def path_watch(patterns: Iterable[PathPattern]) -> RegexSet:
    """It knows each pattern by one of its names, and finds something in any text that may reach one.

    That text is flattened, and its relative paths start in a folder in whose own path nothing is found.
    """
    regexes = list(_MAY_LEAD_ANYWHERE)
    later_names: list[str] = []
    for pattern in patterns:
        names = _from_first_literal(pattern)
        regexes.append(_by_first_name(pattern, names) if names else _EVERYTHING)
        later_names += filter(None, map(longest_literal, names[1:]))
    if later_names:  # A glob may stand for a pattern's first name, if a later one is written out.
        regexes.append(rf"{_GLOB}.*/[^/]*(?:{_any_of(map(literally, later_names))})")
    return RegexSet([_any_of(regexes)])


def _any_of(regexes: Iterable[str]) -> str:
    return "|".join(sorted(set(regexes)))


def _from_first_literal(pattern: PathPattern) -> tuple[str, ...]:
    for at, name in enumerate(pattern.names):
        if longest_literal(name):
            return pattern.names[at:] if pattern.start == ANYWHERE or at == 0 else ()
        if name.strip("*?"):  # It has only characters that `longest_literal` leaves out.
            break
    return ()


def _by_first_name(pattern: PathPattern, names: tuple[str, ...]) -> str:
    """A regular expression that is found in each path which reaches the pattern."""
    literal = longest_literal(names[0])
    regex = literally(literal)
    if names[0].startswith(f"{literal} "):  # A quoted space may have been turned into `_`.
        return rf"{regex}[ _*?[]"
    if literal != names[0]:
        return regex
    start = f"{_NOT_AFTER_A_FOLDER}/" if pattern.start == ROOT else ""
    return start + regex + _may_go_on_as(names[1:])


def _may_go_on_as(names: tuple[str, ...]) -> str:
    """After one whole name: the path ends here, or it goes on with a glob or with the next of `names`."""
    if not names:
        return _END_OF_NAME
    start = re.split(r"[^\w.-]", names[0], maxsplit=1)[0]
    if start == names[0]:
        following = literally(start) + _may_go_on_as(names[1:])
    else:
        following = literally(start) or f"[^/]*{literally(longest_literal(names[0]))}"
    return rf"(?:/+\.)*(?:{_END_OF_PATH}|/+(?:{_GLOB_IN_NAME}|{following}))"
