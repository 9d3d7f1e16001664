"""Which names of variables, options, headers and fields hold a secret."""

import re
from enum import IntEnum, auto
from functools import lru_cache

from interlock.present.masking.secret import looks_generated, looks_random, stands_for_a_secret


class Secrecy(IntEnum):
    """Which values of a name are masked, from most to fewest."""

    ALWAYS = auto()
    IF_RANDOM = auto()
    IF_GENERATED = auto()
    NEVER = auto()


_ALWAYS, _IF_RANDOM, _IF_GENERATED, _NEVER = Secrecy

# Each row is a pattern for the end of a name, written as lower-case words between underscores, with an
# example. The first row that fits decides.
NAMES = (
    (
        r"^(no|ask|with|use|skip|prompt|show|generate|reset|require|has|is|alias)_\w+",
        _NEVER,
        "--ask-vault-pass",
    ),
    (r"(^|_)(ask|by|com|first|second|last)_?pass|^oldpwd", _NEVER, "GIT_ASKPASS"),
    (r"(^|_)(page|next|continuation|starting|max|min|eos|pad)_token", _NEVER, "--starting-token"),
    (r"_(file|path|dir|folder|stdin|fd|env|var|ref|command|cmd|bin|program|script)", _NEVER, "TOKEN_FILE"),
    (r"_(helper|name|names|id|ids|arn|ur[il]|host|port|user|username|endpoint)", _NEVER, "--secret-id"),
    (r"_(ttl|limit|count|length|size|type|mode|method|policy|version|prefix)", _NEVER, "token_limit"),
    (r"(^|_)(sort|partition|primary|foreign|hash|range|row|shard|routing)_key", _NEVER, "sort_key"),
    (r"(^|_)(s3|object|cache|tenant|group|idempotency|public|project|issue|tag)_key", _NEVER, "S3_KEY"),
    (r"pass(word|wd|phrase|code)|pwd", _ALWAYS, "PGPASSWORD"),
    (r"(^|_)(db|ssh|pg|root|admin|user|require|(src|dest)?(store|key))?pass", _ALWAYS, "-storepass"),
    (r"token|secret|secret_(string|value|text|data|binary)", _ALWAYS, "client_secret"),
    (r"(api|access|secret|private|account|master|auth|app|application)_?key", _ALWAYS, "AccountKey"),
    (r"(signing|encryption|licen[cs]e|subscription|shared|storage|admin)_?key", _ALWAYS, "LICENSE_KEY"),
    (r"(role|service|client|consumer|deploy|functions|unseal|write)_?key", _ALWAYS, "SERVICE_ROLE_KEY"),
    (r"key_base|client_key_data|shared_access_signature|amz_signature", _ALWAYS, "SECRET_KEY_BASE"),
    (r"authorization|(^|_)(pw|psk|bearer|jwt|creds|credentials?)|_pat|_auth|masterauth", _ALWAYS, "DB_PW"),
    (r"(^|_)(auth|pat|salt|pepper|otp|totp|pin|cookie|sig|signature|mnemonic)", _IF_RANDOM, "HASH_SALT"),
    (r"_keys?|secrets|passwords", _IF_RANDOM, "STRIPE_KEY"),
    (r"(password|passwd|pass|token|secret|api_?key|access_key|private_key)_\w+", _IF_RANDOM, "TOKEN_PROD"),
    (
        r"key|(^|_)(code|login|auth_\w+|oauth\w*|session|sid|sessionid|appid|sas|dsn|license|seed)",
        _IF_GENERATED,
        "key",
    ),
)
_ROWS = [(re.compile(rf"(?:{pattern})\Z"), secrecy) for pattern, secrecy, _ in NAMES]

_WORD = re.compile(r"[A-Z]+[0-9]?(?![a-z])|[A-Z]?[a-z]+[0-9]?")
_LONGEST_NAME = 128
_NAMES_AN_OBJECT = re.compile(r"[\w.-]+(?:/[\w.*-]*)+")


@lru_cache(maxsize=1024)
def _secrecy(name: str) -> Secrecy:
    words = "_".join(_WORD.findall(name)).lower().rstrip("0123456789")
    return next((secrecy for pattern, secrecy in _ROWS if pattern.search(words)), Secrecy.NEVER)


def secrecy_of(name: str) -> Secrecy:
    """`name` may be in any style: `DB_PASSWORD`, `--db-password`, `db.password` or `dbPassword`."""
    if name == "--secret":  # It names a stored secret as often as it gives one.
        return Secrecy.IF_RANDOM
    return _secrecy(name[-_LONGEST_NAME:])


def is_secret(value: str, secrecy: Secrecy) -> bool:
    """Whether `value` is masked under a name of this secrecy."""
    if secrecy is Secrecy.NEVER or stands_for_a_secret(value):
        return False
    if secrecy is Secrecy.ALWAYS or looks_generated(value):
        return True
    return secrecy is Secrecy.IF_RANDOM and looks_random(value) and not _NAMES_AN_OBJECT.fullmatch(value)
