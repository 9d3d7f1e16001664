"""Hide secrets from storage, logs and screens, without hiding what a command does.

A mask covers a literal value only. Where hiding a value could conceal a program or its target,
the reviewer's need to see it wins.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

MASK = "[masked]"

Span = tuple[int, int]

# Characters that cannot end a word, expand or quote, in any shell context.
_INERT = r"""[^\s'"`$\\;&|<>(){}\[\]*?]"""
# `--key` and `--secret` are left out: they name the object that a command acts on.
_NAME = (
    r"(?<![a-z0-9])(?!(?<=--)secret[= ])"
    r"(?:[a-z0-9]{0,32}(?:token|secret|passw(?:or)?d|passphrase|(?:api|access|secret|private)-?key)"
    r"|pass|auth|credentials?|(?<=_)(?:pwd|pat|key(?:_base)?))"
)
_WORDLIKE_PREFIXES = ("sk-", "npm_", "hf_", "pypi-", "xapp-", "SG.")
_PREFIXES = "|".join(
    (
        r"gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[rs]k_(?:live|test)_|whsec_|dop_v1_|dckr_pat_",
        r"hvs\.|ya29\.|AIza|eyJ|ilk_",
        *map(re.escape, _WORDLIKE_PREFIXES),
    )
)

_HINT = re.compile(r"token|secret|pass|key|auth|credential|cookie|_pwd|_pat|://|curl|mysql|bearer")
_SHAPE = re.compile(
    rf"(?:(?:{_PREFIXES})[\w-]{{16,}}+(?:\.[\w-]{{8,}}+){{0,2}}|A[KS]IA[A-Z0-9]{{16}}\b)", re.ASCII
)
_PRIVATE_KEY = re.compile(r"PRIVATE KEY-----(?:\s|\\n|[A-Za-z0-9+/=])*+")
_KEY_LINE = re.compile(r"(?<!\\)[A-Za-z0-9+/=]{16,}")
_USER_INFO = re.compile(r"""://([^\s/@'"`;|<>]{1,2048}+(?:@[^\s/@'"`;|<>]{1,256}+(?=@))*+)@""")
_ASSIGNMENT = re.compile(rf"""{_NAME}=(?:\\?['"])?(?P<value>{_INERT}*+)""", re.IGNORECASE)
# In these a space may come before the value, so it might be a word in its own right.
# A bare `auth:main` is none of them: it is a refspec or an image tag.
_LABELLED = re.compile(
    rf"""(?:(?P<header>authorization|cookie):(?:[ ]{{0,4}}(?:bearer|basic|token))?[ ]{{1,4}}"""
    rf"""|(?P<json>authorization|{_NAME})\\?['"]:[ ]{{0,4}}\\?['"](?:(?:bearer|basic|token)[ ])?"""
    rf"""|{_NAME}(?::|[ ]=)[ ]{{1,4}}['"]?|\bbearer[ ]|--(?:[a-z]{{1,16}}-){{0,3}}{_NAME}[ ]['"]?)"""
    rf"(?P<value>{_INERT}*+)",
    re.IGNORECASE,
)
_LONG_RUN = re.compile(r"[A-Za-z0-9]{16}")
_LOGIN = re.compile(
    rf"""(?:\bcurl\b[^\n;|&]{{0,256}}?[ ](?:-u|--user)[ =]?['"]?[\w.@-]{{0,64}}:"""
    r"""|(?:(?<![\w/.-])|(?<=/bin/))mysql\w{0,8}[^\n;|&]{0,256}?[ ]-p['"]?"""
    rf"""|\bsshpass[ ]-p[ ]?['"])(?P<value>{_INERT}*+)"""
)
_INERT_RUN = re.compile(rf"\$\{{?\w+|(?P<value>{_INERT}+)")
_WORD = re.compile(r"\w+")
_RUNS_NEXT = re.compile(
    r"""(?:^|[\n;&|({`!]|\b(?:eval|exec|sudo|env|command|xargs|nohup|time|then|do|else|if|source|\w*sh)|-\w*c)"""
    r"""[\s'"]*\$?\{?\Z"""
)
# Shell text whose quoting is beyond doubt. Reading stops at anything else.
_PLAIN_TOKEN = re.compile(
    r"""(?P<space>[ \t]+|\\\n)|(?P<end>[\n;&|]+)"""
    r"""|(?!\#)(?P<word>(?:'[^']*+'|"(?:[^"`$\\]|\$(?![({\[]))*+"|\$(?=\w)|[^\s'"`$\\;&|<()])++)"""
)
_QUOTED_ASSIGNMENT = re.compile(r"""\w+=(?:'([^'\n]+)'|"([^"$\n]+)")""")


@dataclass(frozen=True, slots=True)
class MaskedCommand:
    text: str
    spans: tuple[Span, ...]
    """The spans that were passed in, moved to point into `text`."""
    secrets: frozenset[str]

    def mask(self, remark: str) -> str:
        """Mask a remark about the command, which may repeat its secrets out of context."""
        for secret in sorted(self.secrets, key=len, reverse=True)[:100]:
            if len(secret) >= 6:
                remark = remark.replace(secret, MASK)
        return mask(remark)


def mask(text: str) -> str:
    """Mask the secrets in prose."""
    if not _HINT.search(text.lower()) and not _SHAPE.search(text):
        return text
    quoted = (match.span(match.lastindex or 0) for match in _secret_quoted_assignments(text))
    return _cover(text, _merged([*_certain(text), *_assigned(text), *quoted]))


def mask_command(command: str, offending: Sequence[Span] = (), *, opaque: bool = False) -> MaskedCommand:
    """Mask the secrets in a command, whose `offending` words the reviewer must be able to judge.

    An `opaque` command runs text that could not be resolved, which any word in it might become.
    """
    assigned = [*_assigned(command), *_quoted_values(command)]
    if opaque:
        assigned = [(start, end) for start, end in assigned if _looks_random(command[start:end])]
    hidden = _merged([*_certain(command), *_not_acted_on(command, assigned, _merged(list(offending)))])
    starts = [start for start, _ in hidden]
    shifts = [0, *accumulate(len(MASK) - (end - start) for start, end in hidden)]

    def moved(index: int, is_end: bool) -> int:
        before = bisect_left(starts, index)
        if before and index < hidden[before - 1][1]:
            return starts[before - 1] + shifts[before - 1] + (len(MASK) if is_end else 0)
        return index + shifts[before]

    return MaskedCommand(
        _cover(command, hidden),
        tuple((moved(start, False), moved(end, True)) for start, end in offending),
        frozenset(command[start:end] for start, end in hidden),
    )


def _certain(text: str) -> Iterator[Span]:
    """Secrets known by their shape or their place."""
    for match in _SHAPE.finditer(text):
        start = match.start()
        is_slug = match[0].startswith(_WORDLIKE_PREFIXES) and not _LONG_RUN.search(match[0])
        if not is_slug and not text[start - 1 : start].isalnum():
            yield match.span()
    for block in _PRIVATE_KEY.finditer(text):
        lines = _KEY_LINE.finditer(text, *block.span())
        yield from (line.span() for line in lines if line[0] != line[0].lower())
    for match in _USER_INFO.finditer(text):
        user, colon, _ = match[1].partition(":")
        is_login_name = not colon and not text.endswith(("http", "https"), 0, match.start())
        if not is_login_name and "$(" not in match[1] and "&" not in match[1]:
            start = match.start(1) + (len(user) + 1 if colon and match[1][-1] != ":" else 0)
            runs = _INERT_RUN.finditer(text, start, match.end(1))
            yield from (run.span() for run in runs if run["value"])
    yield from (match.span("value") for match in _LOGIN.finditer(text))
    for match in _LABELLED.finditer(text):
        opens_quote = text[match.start() - 1 : match.start()] in ("'", '"')
        is_datum = (match["header"] and opens_quote) or (match["json"] and match["value"][:1].isalnum())
        if is_datum or _looks_random(match["value"]):
            yield match.span("value")


def _assigned(text: str) -> Iterator[Span]:
    return (match.span("value") for match in _ASSIGNMENT.finditer(text) if "../" not in match["value"])


def _secret_quoted_assignments(text: str) -> Iterator[re.Match[str]]:
    for name in _ASSIGNMENT.finditer(text):
        if match := _QUOTED_ASSIGNMENT.match(text, name.start(), name.start() + 4_096):
            yield match


def _quoted_values(command: str) -> Iterator[Span]:
    """Whole quoted values, spaces and all, where the shell surely reads a secret's assignment."""
    position, may_assign = 0, True
    while token := _PLAIN_TOKEN.match(command, position):
        position = token.end()
        if token["end"]:
            may_assign = True
        elif word := token["word"]:
            name, equals, _ = word.partition("=")
            may_assign &= word in ("export", "env") or bool(equals and name.isidentifier())
            match = _QUOTED_ASSIGNMENT.fullmatch(command, *token.span())
            if may_assign and match and _ASSIGNMENT.search(f"{name}="):
                yield match.span(match.lastindex or 0)


def _not_acted_on(command: str, values: list[Span], offending: list[Span]) -> Iterator[Span]:
    """Drop each value whose variable the command goes on to run, or to use as a target."""
    if not values:
        return
    words = list(_WORD.finditer(command))
    starts = [word.start() for word in words]
    owners = [words[bisect_left(starts, start) - 1][0] for start, _ in values]
    names = set(owners)
    slots = [match.end() for form in (_ASSIGNMENT, _LABELLED, _LOGIN) for match in form.finditer(command)]
    secret_places = _merged(
        [*((slot, slot + 3) for slot in slots), *(match.span(1) for match in _USER_INFO.finditer(command))]
    )
    used, acted_on = set(), set()
    for word in words:
        start = word.start()
        if word[0] in names and not command.startswith("=", word.end()) and not _within(secret_places, start):
            used.add(word[0])
            if _within(offending, start) or _RUNS_NEXT.search(command[max(0, start - 64) : start]):
                acted_on.add(word[0])
    for name, (start, end) in zip(owners, values, strict=True):
        if name not in acted_on and (name not in used or _looks_random(command[start:end])):
            yield start, end


def _looks_random(value: str) -> bool:
    """Whether `value` is unlike a program, an option, a path or a word."""
    if len(value) < 6 or value[0] in "/~.-+" or " " in value:
        return False
    return any(char.isdigit() for char in value) or value[1:] != value[1:].lower()


def _within(spans: list[Span], index: int) -> bool:
    before = bisect_right(spans, index, key=lambda span: span[0])
    return before > 0 and index < spans[before - 1][1]


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif start < end:
            merged.append((start, end))
    return merged


def _cover(text: str, spans: list[Span]) -> str:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return MASK.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
