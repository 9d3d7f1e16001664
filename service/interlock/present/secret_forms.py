"""Where secrets stand in text. Each span holds only characters that can neither end a word nor expand."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_INERT = r"""[^\s'"`$\\;&|<>(){}\[\]*?]"""
# `--key` and `--secret` are left out: they name the object that a command acts on.
_SURE_NAME = r"[a-z0-9]{0,32}(?:token|secret|passw(?:or)?d|passphrase|(?:api|access|secret|private)[-_]?key)"
_NAME = (
    r"(?<![a-z0-9])(?!(?<=--)secret[= ])"
    rf"(?:{_SURE_NAME}|pass|auth|credentials?|(?<=_)(?:pwd|pat|key(?:_base)?))"
)
_QUALIFIED_NAME = rf"(?<![a-z0-9]){_SURE_NAME}(?P<qualifier>[0-9]{{1,4}}|(?:_[a-z0-9]{{1,16}}){{1,3}})"
_ENDS_IN_NAME = re.compile(rf"{_NAME}\Z", re.IGNORECASE)
_NAMES_NO_SECRET = re.compile(
    r"_(?:command|cmd|bin|program|script|helper|file|path|dir|ur[il]|name|id|arn|ttl|limit|count)\Z"
)
_SETTING = re.compile(r"(?:true|false|yes|no|on|off|none|null|required|optional|[01]|)[,.]?", re.IGNORECASE)
_WORDLIKE_PREFIXES = ("sk-", "npm_", "hf_", "pypi-", "xapp-", "SG.")
_PREFIXES = "|".join(
    (
        r"gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[rs]k_(?:live|test)_|whsec_|dop_v1_|dckr_pat_",
        r"hvs\.|ya29\.|AIza|eyJ|ilk_",
        *map(re.escape, _WORDLIKE_PREFIXES),
    )
)

_HINT = re.compile(
    r"token|secret|pass|key|auth|credential|cookie|_pwd|_pat|://|curl|sql|-cli|mongo|login|bearer"
)
_SHAPE = re.compile(
    rf"(?:(?:{_PREFIXES})[\w-]{{16,}}+(?:\.[\w-]{{8,}}+){{0,2}}|A[KS]IA[A-Z0-9]{{16}}\b)", re.ASCII
)
_GENERATED = re.compile(r"[0-9a-f]{16}|(?=[a-z0-9]{0,15}[A-Z])[A-Za-z0-9]{16}")
_PRIVATE_KEY = re.compile(r"PRIVATE KEY-----(?:\s|\\n|[A-Za-z0-9+/=])*+")
_KEY_LINE = re.compile(r"(?<!\\)[A-Za-z0-9+/=]{16,}")
_USER_INFO = re.compile(r"""://([^\s/@'"`|<>]{1,2048}+(?:@[^\s/@'"`|<>]{1,256}+(?=@))*+)@""")
_HOST_THEN_MORE = re.compile(r"(?:(?P<info>[^#?\\]*)@[^#?\\@]*|[^#?\\:]*(?::[0-9]*)?)[#?\\]")
"""What looks like user-info may end early at a host, as in `https://evil.test#@good.test`."""
_ASSIGNMENT = re.compile(
    rf"""(?P<name>{_NAME}|{_QUALIFIED_NAME})=(?:[\\$]?['"])?"""
    rf"(?P<value>(?:(?!,[\w.-]{{1,64}}=){_INERT})*+)",
    re.IGNORECASE,
)
_NAMES_DATA = re.compile(
    r"""(?:/[\w.-]*|[ ](?:-l|--selector)[ =]['"]?(?:\S*,)?[\w./-]*"""
    r"|\b(?:sort|partition|primary|foreign|tenant|cache|range|row|object|group|shard|routing)_)\Z"
)
"""What comes before a name that is part of a path or a selector, or is a key in the sense of an index."""
_IN_ALIAS = re.compile(r"\balias\.[\w-]*\Z")
# In these a space may come before the value, so it might be a word in its own right.
# A bare `auth:main` is none of them: it is a refspec or an image tag.
_SCHEME = rf"(?:(?:[a-z-]{{1,16}}|aws4-hmac-sha256)[ ](?={_INERT})|(?:bearer|basic|token)[ ])?"
_LABELLED = re.compile(
    rf"""(?:(?P<header>authorization|cookie):[ ]{{1,4}}{_SCHEME}"""
    rf"""|(?P<sent>-H|--header)[ =]?(?P<quote>['"])?[a-z-]{{0,32}}?(?:authorization|cookie|{_NAME}):"""
    rf"(?(quote)[ ]{{0,4}}{_SCHEME}|(?![ ]))"
    rf"""|(?P<json>authorization|{_NAME})\\?['"]:[ ]{{0,4}}\\?['"](?:(?:bearer|basic|token)[ ])?"""
    rf"""|{_NAME}(?::|[ ]=)[ ]{{1,4}}['"]?|\bbearer[ ]|--(?:[a-z]{{1,16}}-){{0,3}}{_NAME}[ ]['"]?)"""
    rf"(?P<value>{_INERT}*+)",
    re.IGNORECASE,
)
_NEXT_COOKIE = re.compile(rf";[ ]?[\w.-]{{1,64}}=(?P<value>{_INERT}*+)")
_LOGIN = re.compile(
    rf"""(?:\bcurl\b[^\n;|&]{{0,256}}?[ ](?:-[sSfLkiv]{{0,6}}u|--user)[ =]?['"]?[\w.@-]{{0,64}}:"""
    r"""|(?:(?<![\w/.-])(?<!-[lu][ ])|(?<=/bin/))mysql\w{0,8}[^\n;|&]{0,256}?[ ]-p['"]?"""
    r"""|(?:^|(?<=[\n;|&(])|(?<=[;|&][ ]))"""
    r"""(?:(?:redis|valkey)-cli[^\n;|&]{0,256}?[ ]-a|sqlcmd[^\n;|&]{0,256}?[ ]-P"""
    r"""|(?:mongosh|mongo|docker[ ]login)[ ](?:[^\n;|&]{0,256}?[ ])?(?:-p|--password))[ ]['"]?(?!-)"""
    rf"""|\bsshpass[ ]-p[ ]?['"])(?P<value>{_INERT}*+)"""
)
_INERT_RUN = re.compile(rf"\$\{{?\w+|(?P<value>{_INERT}+)")


def may_hold_secret(text: str) -> bool:
    return bool(_HINT.search(text.lower()) or _SHAPE.search(text))


def certain(text: str) -> Iterator[Span]:
    """Secrets known by their shape or their place."""
    for match in _SHAPE.finditer(text):
        start = match.start()
        is_slug = match[0].startswith(_WORDLIKE_PREFIXES) and not _GENERATED.search(match[0])
        is_target = text.endswith(("--access-key-id ", "--access-key-id="), 0, start)
        if not (is_slug or is_target or text[start - 1 : start].isalnum()):
            yield match.span()
    for block in _PRIVATE_KEY.finditer(text):
        lines = _KEY_LINE.finditer(text, *block.span())
        yield from (line.span() for line in lines if line[0] != line[0].lower())
    for start, end in passwords_in_urls(text):
        if not re.search(r"\$\(|[;&]", text[start:end]):
            yield from (run.span() for run in _INERT_RUN.finditer(text, start, end) if run["value"])
    yield from logins(text)
    yield from labelled(text)


def labelled(text: str) -> Iterator[Span]:
    """The values of headers, JSON fields and options."""
    for match in _LABELLED.finditer(text):
        opens_quote = text[match.start() - 1 : match.start()] in ("'", '"')
        is_header = match["sent"] or (match["header"] and opens_quote)
        if is_header or (match["json"] and match["value"][:1].isalnum()) or looks_random(match["value"]):
            yield match.span("value")
            last: re.Match[str] | None = match if "cookie:" in match[0].lower() else None
            while last and (last := _NEXT_COOKIE.match(text, last.end())):
                yield last.span("value")


def passwords_in_urls(text: str) -> Iterator[Span]:
    """Unlike the others, these spans are whole, and may hold the shell's operators."""
    for match in _USER_INFO.finditer(text):
        info = match[1]
        if early := _HOST_THEN_MORE.match(info):
            info = early["info"] or ""
        user, colon, password = info.partition(":")
        if (colon or text.endswith(("http", "https"), 0, match.start())) and not re.search(r"[;&(]", user):
            yield match.start(1) + (len(user) + 1 if password else 0), match.start(1) + len(info)


def logins(text: str) -> Iterator[Span]:
    return (match.span("value") for match in _LOGIN.finditer(text))


def assigned(text: str) -> Iterator[Span]:
    """The values given to secret names, as far as they are inert. They may be empty."""
    for match in _ASSIGNMENT.finditer(text):
        name, value = match["name"], match["value"]
        before = text[max(match.start() - 64, 0) : match.start()]
        if "../" in value or _IN_ALIAS.search(before) or (value and _SETTING.fullmatch(value)):
            continue
        if match["qualifier"] and not _ENDS_IN_NAME.search(name):
            is_secret = looks_random(value) and not _NAMES_NO_SECRET.search(name.lower())
        else:
            is_secret = not _NAMES_DATA.search(before) or bool(_GENERATED.search(value))
        if is_secret:
            yield match.span("value")


def places(text: str) -> Iterator[Span]:
    """Where a secret would be passed on, whether or not it is written out."""
    for form in (_ASSIGNMENT, _LABELLED, _LOGIN):
        yield from ((match.end(), match.end() + 3) for match in form.finditer(text))
    yield from (match.span(1) for match in _USER_INFO.finditer(text))


def looks_random(value: str) -> bool:
    """Whether `value` is unlike a program, an option, a path or a word."""
    if len(value) < 6 or value[0] in "/~.-+" or " " in value:
        return False
    return any(char.isdigit() for char in value) or value[1:] != value[1:].lower()
