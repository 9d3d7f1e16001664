"""Commands in JavaScript, Ruby, Perl, PHP and awk: literals passed straight to a function that runs them."""

import re
from collections.abc import Container, Iterator

from interlock.shell.limits import Budget
from interlock.shell.text import UNKNOWN, unescape

JAVASCRIPT_WORDS = ("child_process", "execa", "shelljs", "Bun.spawn")
WORDS = ("system", "exec", "popen", "spawn", "passthru", "`")

_STRING = r"""'(?:[^'\\]|\\.)*(?:'|\\?\Z)|"(?:[^"\\]|\\.)*(?:"|\\?\Z)|`(?:[^`\\]|\\.)*(?:`|\\?\Z)"""
_SLASH_COMMENTS = re.compile(rf"//[^\n]*|/\*.*?(?:\*/|\Z)|({_STRING}|[\w$]+|\S)", re.DOTALL)
_HASH_COMMENTS = re.compile(rf"#[^\n]*|({_STRING}|[\w$]+|\S)", re.DOTALL)
_INTERPOLATION = re.compile(r"[$#]\{([^{}]*)\}")
_JAVASCRIPT = {"exec", "execSync", "execFile", "execFileSync", "spawn", "spawnSync", "execa", "execaSync"}
_RUBY = {"system", "exec", "shell_exec", "popen", "spawn", "passthru"}


def javascript_commands(code: str, budget: Budget) -> Iterator[str | list[str]]:
    return _calls(_tokens(_SLASH_COMMENTS, code), _JAVASCRIPT, budget)


def ruby_commands(code: str, budget: Budget) -> Iterator[str | list[str]]:
    tokens = _tokens(_HASH_COMMENTS, code)
    yield from _calls(tokens, _RUBY, budget)
    # In a Perl one-liner a backtick is usually part of a pattern, where it stays text.
    if not re.match(r"\s*s\W", code):
        yield from (_text(token, {}) for token in tokens if token[0] == "`" == token[-1])


def awk_commands(code: str, budget: Budget) -> Iterator[str | list[str]]:
    return _calls(_tokens(_HASH_COMMENTS, code), {"system"}, budget)


def _tokens(pattern: re.Pattern[str], code: str) -> list[str]:
    return [*filter(None, pattern.findall(code)), ";", ";"]


def _text(token: str, names: dict[str, list[str]]) -> str:
    text = unescape(token[1:-1].replace("\\`", "`"))
    return _INTERPOLATION.sub(lambda found: " ".join(names.get(found[1], [UNKNOWN])), text)


def _calls(tokens: list[str], runners: Container[str], budget: Budget) -> Iterator[str | list[str]]:
    names: dict[str, list[str]] = {}
    for at, token in enumerate(tokens[:-2]):
        if tokens[at + 1] == "=":
            names[token] = _strings(tokens, at + 2, names, budget)
        elif token in runners and not (token == "exec" and tokens[at - 2 : at] == ["/", "."]):
            words = _strings(tokens, at + 1 + (tokens[at + 1] == "("), names, budget)
            yield words[0] if len(words) == 1 else words


def _strings(tokens: list[str], start: int, names: dict[str, list[str]], budget: Budget) -> list[str]:
    """The run of strings at `start`, through commas and brackets, with `+` joining neighbours."""
    words: list[str] = []
    for at in range(start, len(tokens)):
        token, before = tokens[at], tokens[at - 1]
        if token in (",", "[", "]", "+"):
            continue
        if at > start and before not in (",", "[", "+"):
            break
        if token[0] in "'\"`":
            values = [_text(token, names)]
        elif token[0].isalnum() or token[0] in "_$":
            values = names.get(token, [UNKNOWN])
        else:
            break
        budget.produce(sum(map(len, values)) + 16 * len(values))
        if before == "+" and words:
            words[-1] += " ".join(values)
        else:
            words += values
    # After a whole command line, an unknown argument is a callback or options.
    return words[:1] if words and " " in words[0] and words[1:] == [UNKNOWN] else words or [UNKNOWN]
