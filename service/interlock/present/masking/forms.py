"""Secrets that the text around them gives away: settings, headers, URLs, SQL and code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from interlock.present.masking.names import Secrecy, is_secret, secrecy_of
from interlock.present.masking.secret import Secret
from interlock.present.masking.values import value_at


class Form(NamedTuple):
    """A way to write a secret down. In each example, the secret is `hunter2`."""

    example: str
    hint: str
    """Text in lower case that every match holds. The pattern is tried only where there is some."""
    pattern: str
    """It ends where the value starts, or has a group `value`. A group `name` must name a secret."""
    at_most: Secrecy = Secrecy.ALWAYS
    """Less than ALWAYS for a form that ordinary text can take too."""


_NAME = r"(?<![\w./-])(?P<name>[\w.-]{1,128}+)"
_KEY = rf"""{_NAME}\\?['"]?\]?"""
"""A name that may be quoted, as in JSON or in `environ["NAME"]`."""
_QUOTE = r"""(?=\\?['"])"""
_SCHEME = (
    r"(?:(?:bearer|basic|token|digest|negotiate|ntlm|bot|oauth|jwt|ssws|splunk|dpop|[a-z-]{0,12}key) )?+"
)
_QUOTED_SCHEME = r"""(?:\\?['"](?:bearer|basic|token) )?+"""
_FIRST_ARGUMENT = r"""\( ?['"][^'"\n]{0,128}['"], ?"""
_HOST = r"(?!sha\d)(?:tcp\(|unix\(|localhost|[a-z][\w-]{0,63}(?:\.[a-z]|:\d)|\d{1,3}(?:\.\d{1,3}){3})"
_READS_A_SECRET = r"(?:sudo (?:-\w+ ){0,4}-[a-z]*(?-i:S)|[^\n|;&]{0,200}--(?:password-stdin|with-token))"

FORMS = (
    Form("${DB_PASSWORD:-hunter2}", "${", r"\$\{(?P<name>\w{1,128}):?[-=](?P<value>[^}$\n]{1,256}+)\}"),
    Form(
        "s/PASSWORD=.*/PASSWORD=hunter2/",
        ".*",
        r"""\.\*\$?(?P<mark>[/|#])(?P<name>[\w.]{1,128}) ?[=:] ?['"]?(?P<value>(?:(?!(?P=mark))[^'"\n])*+)""",
    ),
    Form(
        "smtp:\n  password: hunter2 # to change",
        ": ",
        rf"""\n[ \t-]{{1,64}}+{_NAME}: {{1,8}}+(?P<value>(?![|>&*{{\['"])(?:(?! #)[^\r\n])++)(?<![,;])""",
    ),
    Form(
        'expect "password:"; send "hunter2\\r"',
        "send",
        r"""ass(?:word|phrase)[^\n]{0,32}?\s{0,16}send (?:-- )?\\?"(?P<value>[^"\\\n]{1,256}+)""",
    ),
    Form("DB_PASSWORD=hunter2", "=", rf"{_NAME}\]?=(?![=>])"),
    Form("password = hunter2", " =", rf"{_KEY}[ \t]{{1,40}}=[ \t]{{1,4}}(?![\w.]{{1,64}}[(\[])"),
    Form("""$password ="hunter2\"""", "=", rf"{_KEY}[ \t]{{0,40}}(?:=>|:=|=)[ \t]{{0,4}}{_QUOTE}"),
    Form('{"password": "hunter2"}', ":", rf"{_KEY} ?:[ \t]{{0,8}}{_QUOTE}{_QUOTED_SCHEME}"),
    Form(
        "db:\n  password: hunter2",
        ": ",
        rf"(?m:^)[ \t-]{{0,64}}+{_NAME}: {{1,8}}(?![|>&*{{\[])(?=\S++[ \t\r]*+(?:#|(?m:$)))",
    ),
    Form(
        "log in with password: hunter2", ": ", rf"{_NAME}: {{1,8}}+(?!\\?['\"]){_SCHEME}", Secrecy.IF_RANDOM
    ),
    Form("X-Api-Key:hunter2", ":", rf"(?-i:(?=[A-Z]\w*+-|x-)){_NAME}: {{0,4}}{_SCHEME}"),
    Form(
        "Authorization: Basic hunter2",
        "authorization",
        rf"(?:(?-i:A)uthorization[:=] ?+|authorization: )(?!\\?['\"]){_SCHEME}",
    ),
    Form("send it as Bearer hunter2", "bearer ", r"\bbearer ", Secrecy.IF_RANDOM),
    Form("//registry.example.com/:_authToken=hunter2", "/:_", r"/:_(?:authToken|auth|password)[= ]"),
    Form(
        "define('DB_PASSWORD', 'hunter2');",
        "(",
        rf"""\( ?['"](?P<name>(?-i:[A-Z_]{{1,64}}))['"], ?{_QUOTE}""",
    ),
    Form(
        "new PDO('mysql:host=db', 'me', 'hunter2')",
        "(",
        rf"""\b(?:pdo|mysqli|mysqli?_connect|getconnection){_FIRST_ARGUMENT}['"]\w{{1,64}}['"], ?{_QUOTE}""",
    ),
    Form("dotnet publish /p:Password=hunter2", "/", r"(?<!\S)/(?:p:)?(?P<name>\w{1,64})[=:]"),
    Form("<password>hunter2</password>", "</", r"<(?P<name>[\w.-]{1,64})>(?P<value>[^<\n]{1,4096}+)</"),
    Form(
        "- name: DB_PASSWORD\n  value: hunter2",
        "value",
        r"""(?:name|key)\\?['"]?[:=] ?\\?['"]?(?P<name>[\w./-]{1,128}+)\\?['"]?[,\s]{1,64}+"""
        r"""\\?['"]?(?:parameter)?value\\?['"]?[:=] ?""",
    ),
    Form("ENV API_TOKEN hunter2", "env ", r"(?m:^)(?-i:ENV) (?P<name>\w{1,128}) "),
    Form(
        "CREATE ROLE app PASSWORD 'hunter2'", "'", r"\b(?:password|secret|secret_access_key) ?\(?[NE]?(?=')"
    ),
    Form(
        "CREATE USER app IDENTIFIED BY 'hunter2'",
        "identified",
        r"\bidentified (?:with \w+ )?(?:by|as) (?!password|random)",
    ),
    Form("SET PASSWORD FOR app = 'hunter2'", "password for", r"\bpassword for \S{1,128} ?= ?(?=')"),
    Form("PRAGMA key = 'hunter2'", "pragma", r"\bpragma (?:re)?key ?= ?"),
    Form("machine example.com login me password hunter2", "login", r"\blogin \S{1,128}\s{1,16}password "),
    Form("requirepass hunter2", "", r"\b(?:requirepass|masterauth) "),
    Form("AUTH hunter2", "auth ", r"(?m:^)(?-i:AUTH) (?:\w{1,64} (?=\S))?"),
    Form(
        "the password is hunter2",
        "",
        r"(?<![\w/-])(?:pass(?:word|phrase)|api key|(?:token|secret|key)(?= is| was)) (?:is |was |to )?",
        Secrecy.IF_RANDOM,
    ),
    Form(
        "get(url, auth=('me', 'hunter2'))",
        "(",
        rf"(?:auth=|auth|\.login|credential){_FIRST_ARGUMENT}{_QUOTE}",
    ),
    Form(
        "set('api.token', 'hunter2')",
        "(",
        rf"""\( ?['"](?P<name>[\w.-]{{1,64}})['"], ?{_QUOTE}""",
        Secrecy.IF_RANDOM,
    ),
    Form(
        "app:hunter2@tcp(db:3306)/shop",
        "@",
        rf"""(?<![^\s='"])[\w.-]{{1,64}}:(?P<value>[^\s/@'"]{{1,256}}+)@{_HOST}""",
        Secrecy.IF_RANDOM,
    ),
    Form("jdbc:oracle:thin:app/hunter2@db", "oracle:", r"oracle:\w{1,8}:\w{1,64}/(?P<value>[^\s@]{1,256}+)@"),
    Form(
        "db:5432:shop:app:hunter2",
        ":",
        r"(?<![^\s'\"])[\w.*-]{1,128}+:(?:\d{4,5}|\*):[\w*-]{1,64}:[a-z_][\w-]{0,63}:",
    ),
    Form(
        "https://hooks.slack.com/services/T1/B1/hunter2",
        "hooks.slack",
        r"hooks\.slack\.com/\w+/\w+/\w+/(?P<value>[\w/]+)",
    ),
    Form("https://discord.com/api/webhooks/1/hunter2", "/webhooks/", r"/api/webhooks/\d+/(?P<value>[\w-]+)"),
    Form(
        "echo hunter2 | sudo -S true",
        "echo ",
        rf"""\becho (?:-n )?(?=(?:'[^'\n]{{1,256}}'|"[^"\n]{{1,256}}"|\S{{1,256}}) ?\| ?{_READS_A_SECRET})""",
    ),
)
_PATTERNS = [re.compile(form.pattern, re.IGNORECASE) for form in FORMS]

_USER_INFO = re.compile(r"""://([^\s/@'"`]{1,2048}+(?:@[^\s/@'"`]{0,256}+(?=@))*+)@""")
_PASSWORD_WITH_SLASH = re.compile(r"""://[\w.-]{1,64}:(?!\d+/)([^\s@'"`/]{0,128}+/[^\s@'"`]{0,128}+)@""")
_HOST_THEN_MORE = re.compile(r"(?:(?P<info>[^#?\\]*)@[^#?\\@]*|[^#?\\:]*(?::[0-9]*)?)[#?\\]")
"""What looks like a user's name may be the host, as in `https://evil.test#@good.test`."""
_COOKIES = re.compile(r"""\bcookie['"]?: ?['"]?(?=[\w.-]{1,64}=)""", re.IGNORECASE)
_COOKIE = re.compile(r""";? ?[\w.-]{1,64}=([^\s;'"]*+)""")
_SECRET_DATA = re.compile(r"^(?:data|stringData):[ \t\r]*+((?:\n[ \t][^\n]*+)++)", re.MULTILINE)
_DATA_ENTRY = re.compile(r"""\n[ \t]++(?:[\w.-]++:[ \t]*+['"]?)?+([^\r\n'"]*+)""")


def written_secrets(text: str) -> Iterator[Secret]:
    lowered = text.lower()
    for form, pattern in zip(FORMS, _PATTERNS, strict=True):
        if form.hint in lowered:
            yield from _secrets_of_form(text, pattern, form.at_most)
    if "://" in text:
        yield from _logins_in_urls(text)
    if "kind: Secret" in text:
        yield from _kubernetes_data(text)
    if "cookie" in lowered:
        yield from _cookies(text)


def _secrets_of_form(text: str, pattern: re.Pattern[str], at_most: Secrecy) -> Iterator[Secret]:
    position = 0
    while match := pattern.search(text, position):
        position = match.end()
        name = match["name"] if "name" in pattern.groupindex else ""
        secrecy = max(secrecy_of(name), at_most) if name else at_most
        if secrecy is Secrecy.NEVER:
            continue
        start, end = match.span("value") if "value" in pattern.groupindex else value_at(text, match.end())
        position = max(position, end)
        if is_secret(text[start:end], secrecy):
            yield Secret(start, end, name)


def _logins_in_urls(text: str) -> Iterator[Secret]:
    """The password of each URL or, in a web address that has none, the name, which is then a token."""
    for match in _USER_INFO.finditer(text):
        info = match[1]
        if early := _HOST_THEN_MORE.match(info):
            info = early["info"] or ""
        start, end = match.start(1), match.start(1) + len(info)
        user, colon, password = info.partition(":")
        is_token = text.endswith(("http", "https", "ws", "wss", "nats"), 0, match.start())
        if password and password != "x-oauth-basic":
            start += len(user) + 1
        else:
            end = start + len(user)
            if not (colon or is_token):
                continue
        if is_secret(text[start:end], Secrecy.ALWAYS):
            yield Secret(start, end)
    for match in _PASSWORD_WITH_SLASH.finditer(text):
        yield Secret(*match.span(1))


def _kubernetes_data(text: str) -> Iterator[Secret]:
    """Each value in a manifest of a Kubernetes secret, whatever its name."""
    for document in re.finditer(r"(?s)(?:(?!\n---).)++", text):
        if "kind: Secret" not in document[0]:
            continue
        for data in _SECRET_DATA.finditer(text, *document.span()):
            for entry in _DATA_ENTRY.finditer(text, *data.span(1)):
                if entry[1] not in ("|", ">") and is_secret(entry[1], Secrecy.ALWAYS):
                    yield Secret(*entry.span(1))


def _cookies(text: str) -> Iterator[Secret]:
    position = 0
    while header := _COOKIES.search(text, position):
        position = header.end()
        while cookie := _COOKIE.match(text, position):
            position = cookie.end()
            if is_secret(cookie[1], Secrecy.ALWAYS):
                yield Secret(*cookie.span(1))
