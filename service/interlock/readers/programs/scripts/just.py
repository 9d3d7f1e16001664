"""The recipes that `just` runs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from textwrap import dedent

from interlock.model.paths import resolve
from interlock.model.text import MARKERS, UNKNOWN, arg, cover
from interlock.readers.follower import Follower
from interlock.readers.invocation import Invocation, Launch
from interlock.readers.programs.options import Options, Parsed
from interlock.readers.programs.scripts.sources import (
    Source,
    folders_upward,
    is_running,
    launch_of,
    read_first,
    read_source,
)

PROGRAMS = frozenset({"just"})

_OPTIONS = Options(
    "f|justfile= d|working-directory= shell= shell-arg= color= dotenv-filename= E|dotenv-path= no-deps"
    " n|l|s|e|V|h|dry-run|list|show|summary|dump|evaluate|variables|fmt|edit|init|version|help|inert"
)
_FILES = ("justfile", "Justfile", ".justfile", "JUSTFILE")
_TOKEN = re.compile(r"""'[^']*'?|"(?:[^"\\]|\\.)*+"?|`[^`]*`?|[\w-]+|:=|&&|#.*|\S""")
_INTERPOLATION = re.compile(r"\{\{((?:(?!\{\{|\}\}).)*+)\}\}")
_ENVIRONMENT_FUNCTIONS = ("env", "env_var_or_default")

Call = tuple[str, list[str]]
"""A recipe's name and its arguments."""


@dataclass(slots=True)
class _Recipe:
    source: Source
    header: list[str]
    """The tokens between its name and its colon."""
    dependencies: list[str]
    """The tokens after its colon."""
    keeps_folder: bool
    lines: list[tuple[int, str]] = field(default_factory=list)

    def parameters(self) -> list[tuple[str, list[str], bool]]:
        """Each name, with the tokens of its default and whether it takes all the remaining arguments."""
        parameters: list[tuple[str, list[str], bool]] = []
        for before, token in zip(["", *self.header], self.header, strict=False):
            if before == "=" and parameters:
                parameters[-1][1].append(token)
            elif re.fullmatch(r"[\w-]+", token):
                parameters.append((token, [], before in ("*", "+")))
        return parameters


def launches(invocation: Invocation, follower: Follower) -> Iterator[Launch]:
    parsed = _OPTIONS.parse(invocation.argv[1:], stops=True)
    if parsed.first("--inert"):
        return
    folders = folders_upward(invocation.cwd, invocation.site.project)
    usual = [f"{folder}/{name}" for folder in folders for name in _FILES]
    source = read_first([*parsed.all("--justfile")] or usual, invocation, follower.inspector)
    if source is None:
        return
    justfile = _Justfile(invocation, follower, parsed.last("--working-directory") or source.folder)
    yield from list(_launches(justfile, source, parsed))


def _launches(justfile: "_Justfile", source: Source, parsed: Parsed) -> Iterator[Launch]:
    justfile.read(source)
    words = [str(word) for word in parsed.operands]
    while words and "=" in words[0]:
        name, _, value = words.pop(0).partition("=")
        justfile.variables[name] = [f"'{value}'"]
    for call in justfile.calls(words):
        yield from justfile.run(call, with_dependencies=not parsed.first("--no-deps"))


class _Justfile:
    def __init__(self, invocation: Invocation, follower: Follower, folder: str) -> None:
        self.variables: dict[str, list[str]] = {}
        """The tokens of each variable's expression."""
        self._invocation = invocation
        self._follower = follower
        self._folder = invocation.local_path(folder)
        self._recipes: dict[str, _Recipe] = {}
        self._aliases: dict[str, str] = {}
        self._read_paths: set[str] = set()
        self._done: set[str] = set()

    def read(self, source: Source) -> None:
        self._read_paths.add(source.path)
        recipe: _Recipe | None = None
        keeps_folder = False
        for number, line in enumerate(source.text.split("\n"), 1):
            self._follower.budget.step()
            if not line.strip() or line[0] in " \t":
                if recipe:
                    recipe.lines.append((number, line))
                continue
            tokens = [token for token in _TOKEN.findall(line.removeprefix("@")) if not token.startswith("#")]
            recipe = None
            if tokens[:1] == ["["]:
                keeps_folder = keeps_folder or "no-cd" in tokens
            elif not self._read_statement(tokens, source) and ":" in tokens[1:]:
                colon = tokens.index(":", 1)
                recipe = _Recipe(source, tokens[1:colon], tokens[colon + 1 :], keeps_folder)
                self._recipes.setdefault(tokens[0], recipe)
                keeps_folder = False

    def _read_statement(self, tokens: list[str], source: Source) -> bool:
        match tokens:
            case ["alias", alias, ":=", name]:
                self._aliases[alias] = name
            case ["set", "working-directory", ":=", *value]:
                self._folder = resolve(self._folder, self._value(value, {}))
            case [name, ":=", *value] | ["export", name, ":=", *value]:
                self.variables[name] = value
            case ["import", path] | ["import", "?", path]:
                word = resolve(source.folder, path[1:-1])
                imported = read_source(word, self._invocation, self._follower.inspector)
                if imported and imported.path not in self._read_paths:
                    with self._follower.budget:
                        self.read(imported)
            case _:
                return False
        return True

    def calls(self, words: list[str]) -> Iterator[Call]:
        """Each recipe that a command line names takes as many of the following words as it has parameters."""
        words = words or list(self._recipes)[:1]
        at = 0
        while at < len(words) and (name := self._aliases.get(words[at], words[at])) in self._recipes:
            parameters = self._recipes[name].parameters()
            takes_all = any(is_variadic for *_, is_variadic in parameters)
            end = len(words) if takes_all else at + 1 + len(parameters)
            yield name, words[at + 1 : end]
            at = end

    def run(self, call: Call, with_dependencies: bool = True) -> Iterator[Launch]:
        name, arguments = call
        recipe = self._recipes.get(name)
        task = f"just {self._folder} {name} {arguments}"
        if recipe is None or task in self._done or is_running(task, self._invocation):
            return
        self._done.add(task)
        values: dict[str, str] = {}
        for at, (parameter, default, is_variadic) in enumerate(recipe.parameters()):
            given = arguments[at:] if is_variadic else arguments[at : at + 1]
            values[parameter] = " ".join(given) if given else self._value(default, values)
        tokens = recipe.dependencies if with_dependencies else []
        split = tokens.index("&&") if "&&" in tokens else len(tokens)
        yield from self._run_dependencies(tokens[:split], values)
        yield from self._run_body(task, recipe, values)
        yield from self._run_dependencies(tokens[split + 1 :], values)

    def _run_dependencies(self, tokens: list[str], values: dict[str, str]) -> Iterator[Launch]:
        remaining = iter(tokens)
        for token in remaining:
            name, arguments = token, []
            if token == "(":
                name = next(remaining, "")
                arguments = list(takewhile(lambda each: each != ")", remaining))
            with self._follower.budget:
                launched = list(self.run((name, [self._value([each], values) for each in arguments])))
            yield from launched

    def _run_body(self, task: str, recipe: _Recipe, values: dict[str, str]) -> Iterator[Launch]:
        def filled(text: str) -> str:
            return _INTERPOLATION.sub(lambda found: self._value(_TOKEN.findall(found[1]), values), text)

        invocation = self._invocation
        folder = invocation.cwd if recipe.keeps_folder else self._folder
        body = dedent("\n".join(filled(line) for _, line in recipe.lines)).rstrip()
        number = recipe.lines[0][0] if recipe.lines else 0
        if body.startswith("#!"):
            shebang = body.partition("\n")[0]
            launch = launch_of(task, "", recipe.source.line(number, shebang), folder, invocation)
            argv = [arg(word, cover(*invocation.argv)) for word in shebang[2:].split()]
            yield replace(launch, argv=argv or launch.argv, stdin=body)
            return
        for line in re.split(r"(?<!\\)\n", body):
            if script := line.lstrip(" \t@-" + MARKERS):
                yield launch_of(task, script, recipe.source.line(number, script), folder, invocation)
            number += line.count("\n") + 1

    def _value(self, tokens: list[str], values: dict[str, str]) -> str:
        """Strings and names, joined by `+` and `/`. Any other expression is unknown."""
        budget = self._follower.budget
        budget.step()
        match tokens:
            case [function, "(", variable, ",", default, ")"] if function in _ENVIRONMENT_FUNCTIONS:
                return self._invocation.env(variable[1:-1]) or self._value([default], values)
            case ["justfile_directory" | "justfile_dir", "(", ")", *rest]:
                tokens = [f"'{self._folder}'", *rest]
        if not set(tokens[1::2]) <= {"+", "/"}:
            return UNKNOWN
        pieces = []
        for token in tokens:
            if token[0] in "'\"":
                pieces.append(token[1:-1])
            elif token in values:
                pieces.append(values[token])
            elif token in self.variables:
                with budget:
                    pieces.append(self._value(self.variables[token], {}))
            elif token != "+":
                pieces.append("/" if token == "/" else UNKNOWN)
        budget.produce(sum(map(len, pieces)))
        return "".join(pieces)
