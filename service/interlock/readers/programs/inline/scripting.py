"""Commands in JavaScript, Ruby, Perl, PHP and awk, found among their tokens.

A literal is followed into a function that runs it: directly, or through a variable, a loop or a helper.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, product

from interlock.model.text import UNKNOWN, unescape
from interlock.readers.limits import Budget
from interlock.readers.programs.formats import awk_prints
from interlock.readers.programs.inline.commands import InlineCommand

_RUNS_JAVASCRIPT = ("child_process", "execa", "shelljs", "Bun.spawn", "Deno.Command", "$`")
JAVASCRIPT_WORDS = (*_RUNS_JAVASCRIPT, "recursive")
JAVASCRIPT_FILE_WORDS = ("writeFile", "unlink")
WORDS = ("system", "exec", "popen", "spawn", "passthru", "`", "qx", "%x", "Open3", "proc_open", "-|")

_STRING = r"""'(?:[^'\\]|\\.)*(?:'|\\?\Z)|"(?:[^"\\]|\\.)*(?:"|\\?\Z)|`(?:[^`\\]|\\.)*(?:`|\\?\Z)"""
_SLASH_COMMENTS = re.compile(rf"\.\.\.|//[^\n]*|/\*.*?(?:\*/|\Z)|({_STRING}|[\w$]+|=>|\S)", re.DOTALL)
_QUOTE_OPERATOR = r"(?:\bq[xwq]?|%[xwqQW])(?:\([^()]*\)|\{(?:[^{}]|\{\w*\})*+\}|\[[^][]*\]|/[^/\n]*/)"
"""Perl's `qx{...}` and Ruby's `%x(...)`, with their kin for strings and lists of words."""
_HASH_COMMENTS = re.compile(rf"#[^\n]*|({_STRING}|{_QUOTE_OPERATOR}|[\w$]+|\S)", re.DOTALL)
_ARGS_KEY = re.compile(r"\{\s*(?:args|cmd)\s*:(?=\s*\[)")
"""Deno and Bun take the words in an object."""
_INTERPOLATION = re.compile(r"[$#]\{([^{}]*)\}")
_JAVASCRIPT = ("exec", "execSync", "execFile", "execFileSync", "spawn", "spawnSync", "execa", "execaSync")
_RUBY = (
    "system exec shell_exec passthru proc_open spawn popen popen2 popen2e popen3 capture2 capture2e capture3"
)
_MOST_VALUES = 256


def javascript_commands(code: str, budget: Budget) -> Iterator[InlineCommand]:
    script = _Script(_SLASH_COMMENTS, code, budget)
    if any(word in code for word in _RUNS_JAVASCRIPT):
        yield from script.commands([*_JAVASCRIPT, "Command", "$"])
    for at, (path, *_) in script.calls(("rm", "rmSync", "rmdir", "rmdirSync")):
        if "recursive" in script.tokens[at : at + 12] and UNKNOWN not in path:
            yield InlineCommand(["rm", "-r", path])
    for _, (path, *_) in script.calls(("writeFile", "writeFileSync", "unlink", "unlinkSync")):
        if path in code:
            yield InlineCommand(["tee", path])


def ruby_commands(code: str, budget: Budget) -> Iterator[InlineCommand]:
    script = _Script(_HASH_COMMENTS, code, budget)
    yield from script.commands([*_RUBY.split(), '"-|"', "'-|'"])
    if not re.match(r"\s*s\W", code):  # In a Perl substitution, a backtick is text.
        backticks = (token for token in script.tokens if token[0] == "`" == token[-1])
        yield from (InlineCommand(text) for token in backticks for text in script.texts(token))


def awk_commands(code: str, budget: Budget) -> Iterator[InlineCommand]:
    yield from _Script(_HASH_COMMENTS, code, budget).commands(["system"])
    yield from (InlineCommand(line) for line, reader in awk_prints(code) if reader in ("sh", "bash"))


def _with_plain_quotes(tokens: list[str]) -> Iterator[str]:
    for token in filter(None, tokens):
        if not (found := re.fullmatch(r"(q\w?|%\w)[({[/](.*).", token, re.DOTALL)):
            yield token
        elif found[1][-1] in "wW":
            yield from (each for word in found[2].split() for each in (",", f"'{word}'"))
        else:
            yield f"`{found[2]}`" if found[1][-1] == "x" else f"'{found[2]}'"


class _Script:
    def __init__(self, token: re.Pattern[str], code: str, budget: Budget) -> None:
        self.tokens: list[str] = [*_with_plain_quotes(token.findall(_ARGS_KEY.sub("", code))), *";" * 6]
        self._budget = budget
        self._values: dict[str, list[list[str]]] = defaultdict(list)
        """For each name, the runs of strings that it may hold."""
        parameters: dict[str, str] = {}
        for at in range(len(self.tokens) - 6):
            match self.tokens[at : at + 6]:
                case ["function", name, "(", first, *_] | [name, "=", first, "=>", *_]:
                    parameters[name] = first
                case [name, "=", "(", first, *_] | [name, "=", "async" | "function", "(", first, _]:
                    parameters[name] = first
                case [name, "=", *_]:
                    self._values[name] += self._runs(at + 2)
                case [name, "of", *_]:
                    self._values[name] += ([word] for run in self._runs(at + 2) for word in run)
        for at, run in self.calls(parameters):
            self._values[parameters[self.tokens[at]]].append(run)

    def commands(self, runners: Iterable[str]) -> Iterator[InlineCommand]:
        names, patterns, env = set(runners), {"/"}, {}
        for at in range(len(self.tokens) - 6):
            match self.tokens[at : at + 7]:
                case [runner, ":" | "as", alias, "," | "}", *_] if runner in names:
                    names.add(alias)
                case [name, "=", "/", *_] | [name, "=", "new", "RegExp", *_]:
                    patterns.add(name)
                case [_, _, name, ":", text, *_] | ["env", ".", name, "=", text, *_] if name.isupper():
                    env[name] = text.strip("'\"")
                case [alias, "=", *_] if "promisify" in (value := self.tokens[at : at + 16]) and names & {
                    *value
                }:
                    names.add(alias)
        for at, run in self.calls(names):
            if not (self.tokens[at - 2] in patterns and self.tokens[at - 1 : at + 1] == [".", "exec"]):
                # After a whole command line, an unknown argument is a callback or options.
                is_line = len(run) == 1 or (" " in run[0] and run[1:] == [UNKNOWN])
                self._budget.produce(64 * len(env))
                yield InlineCommand(run[0] if is_line else run, env)

    def calls(self, names: Iterable[str]) -> list[tuple[int, list[str]]]:
        """The place of each call of one of `names`, with each run of strings that it may be passed."""
        wanted, tokens = set(names), self.tokens
        places = (
            at for at in range(len(tokens) - 6) if tokens[at] in wanted and tokens[at - 1] != "function"
        )
        return [(at, run) for at in places for run in self._runs(at + 1 + (tokens[at + 1] == "("))]

    def texts(self, token: str) -> list[str]:
        """What a string literal may be, once names in it are filled in."""
        pieces = _INTERPOLATION.split(unescape(token[1:-1].replace("\\`", "`")))
        options = [
            [*map(" ".join, self._named(piece))] if at % 2 else [piece] for at, piece in enumerate(pieces)
        ]
        return ["".join(texts) for texts in islice(product(*options), _MOST_VALUES)]

    def _named(self, name: str) -> list[list[str]]:
        return self._values.get(name, [])[:_MOST_VALUES] or [[UNKNOWN]]

    def _runs(self, start: int) -> list[list[str]]:
        """The strings at `start`, through commas and brackets, with `+` joining neighbours."""
        runs: list[list[str]] = [[]]
        for at in range(start, len(self.tokens)):
            token, before = self.tokens[at], self.tokens[at - 1]
            if token in (",", "[", "]", "+") or (token == "*" and (at == start or before == ",")):
                continue
            is_string = token[0] in "'\"`"
            if (at > start and before not in (",", "[", "+", "*")) or not (
                is_string or re.match(r"[\w$]", token)
            ):
                break
            options = [[text] for text in self.texts(token)] if is_string else self._named(token)
            runs = [
                [*run[:-1], run[-1] + " ".join(more)] if before == "+" and run else run + more
                for run, more in islice(product(runs, options), _MOST_VALUES)
            ]
            self._budget.produce(sum(len("".join(run)) + 64 for run in runs))
        return [run for run in runs if run]
