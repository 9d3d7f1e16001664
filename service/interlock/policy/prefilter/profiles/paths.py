"""Whether some text may name a guarded path, or a folder that holds one."""

import re
from collections import defaultdict
from collections.abc import Iterable

from interlock.model.regex_set import RegexSet, literally
from interlock.policy.needs import longest_literal
from interlock.policy.path_patterns import ANYWHERE, ROOT, PathPattern

_END_OF_NAME = r"(?:[^\w.-]|$)"
_END_OF_PATH = r"/*(?:[^\w./-]|$)"
_GLOB = r"[*?[]"
_GLOB_IN_NAME = rf"[^\s/]*{_GLOB}"
_HOME_FOLDER = r"(?:(?:(?:var/+)?home|users)(?:/+[^\s/]+)?|root|var)"
_ROOT = r"(?:^|[^\w.*?\])/-])/(?:/|\./)*"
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

Names = tuple[str, ...]


def path_watch(patterns: Iterable[PathPattern]) -> RegexSet:
    """It knows each pattern by one of its names, and finds something in any text that may reach one.

    That text is flattened, and its relative paths start in a folder in whose own path nothing is found.
    """
    regexes = list(_MAY_LEAD_ANYWHERE)
    by_first_name: dict[str, list[Names]] = defaultdict(list)
    later_names: list[str] = []
    for pattern in patterns:
        names = _from_first_literal(pattern)
        if not names:
            return RegexSet([_EVERYTHING])
        literal = longest_literal(names[0])
        if literal == names[0]:
            start = f"{_NOT_AFTER_A_FOLDER}/" if pattern.start == ROOT else ""
            by_first_name[start + literally(literal)].append(names[1:])
        elif names[0].startswith(f"{literal} "):  # A quoted space may have been turned into `_`.
            regexes.append(rf"{literally(literal)}[ _*?[]")
        else:
            regexes.append(literally(literal))
        later_names += filter(None, map(longest_literal, names[1:]))
    regexes += (first + _may_go_on_as(rests) for first, rests in by_first_name.items())
    if later_names:  # A glob may stand for a pattern's first name, if a later one is written out.
        regexes.append(rf"{_GLOB}.*/[^/]*(?:{_any_of(map(literally, later_names))})")
    return RegexSet([_any_of(regexes)])


def _any_of(regexes: Iterable[str]) -> str:
    return "|".join(sorted(set(regexes)))


def _from_first_literal(pattern: PathPattern) -> Names:
    for at, name in enumerate(pattern.names):
        if longest_literal(name):
            return pattern.names[at:] if pattern.start == ANYWHERE or at == 0 else ()
        if name.strip("*?"):  # It has only characters that `longest_literal` leaves out.
            break
    return ()


def _may_go_on_as(rests: list[Names]) -> str:
    """After one whole name: the path ends here, or it goes on with a glob or as one of `rests` does."""
    if () in rests:
        return _END_OF_NAME
    choices = [_GLOB_IN_NAME]
    by_next_name: dict[str, list[Names]] = defaultdict(list)
    for name, *rest in rests:
        start = re.split(r"[^\w.-]", name, maxsplit=1)[0]
        if start == name:
            by_next_name[name].append(tuple(rest))
        else:
            choices.append(literally(start) or f"[^/]*{literally(longest_literal(name))}")
    choices += (literally(name) + _may_go_on_as(further) for name, further in by_next_name.items())
    return rf"(?:/+\.)*(?:{_END_OF_PATH}|/+(?:{_any_of(choices)}))"
