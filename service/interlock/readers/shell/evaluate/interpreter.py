"""Walking a script's structure, taking every path that it might."""

import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from interlock.model.effects import ScriptLine, Step
from interlock.model.text import UNKNOWN, Arg, arg
from interlock.readers.invocation import Files, Invocation, Site
from interlock.readers.limits import Budget
from interlock.readers.shell.evaluate import arrays
from interlock.readers.shell.evaluate.builtins import ALL_EXPORT, DECLARATIONS, FUNCTION, REFERENCE
from interlock.readers.shell.evaluate.expansion import Expander
from interlock.readers.shell.evaluate.printed import Either, all_of, any_of
from interlock.readers.shell.evaluate.scope import AmbiguousError, Choices, Scope
from interlock.readers.shell.parse import syntax
from interlock.readers.shell.parse.words import literal

_MOST_TURNS = 4
"""A `while` body is followed until the variables that it reads stop changing, or this many times."""
_N = TypeVar("_N")


class Interpreter(Expander):
    """Each `_method(node)` follows one kind of node and returns what it prints."""

    def __init__(self, scope: Scope, budget: Budget, site: Site) -> None:
        self.site = site
        self.script: ScriptLine | None = None
        self.steps = 0
        self.reports_all = False
        self.succeeded: tuple[int, ...] = ()
        self.scope = scope
        self.budget = budget
        self.files: Files = {}
        self.functions: list[syntax.Function] = []
        """Every definition met. The scope holds a function's place in this list."""
        self.stdin: str | None = None
        self.upstream: list[Arg] = []
        self.downstream = ""
        self.is_heard = False
        """Whether what is printed may be used."""
        self.last_argv: list[Arg] = []

    @abstractmethod
    def execute(self, argv: list[Arg]) -> str:
        """Follow one command, and return what it prints."""

    @abstractmethod
    def is_idle(self, command: syntax.Command) -> bool:
        """Whether a command can matter only by what it prints."""

    @abstractmethod
    def report(self, invocation: Invocation) -> list[str]:
        """Pass an invocation to the inspector, and return what the programs that it names print."""

    def run(self, node: syntax.Node) -> str:
        self.budget.step()
        match node:
            case syntax.Command():
                if not self.is_heard and self._can_be_skipped(node):
                    return UNKNOWN
                return self._each_way(self._command, node)
            case syntax.Pipeline():
                return self._pipeline(node)
            case syntax.AndOr():
                return self._and_or(node)
            case syntax.Sequence():
                return all_of([self.run(item) for item in node.items])
            case syntax.Group():
                return self.run_in(Scope(self.scope), node.body) if node.subshell else self.run(node.body)
            case syntax.Branch():
                return self._branch(node)
            case syntax.Loop():
                return self._loop(node)
            case syntax.For():
                return self._each_way(self._for, node)
            case syntax.Redirected():
                return self._each_way(self._redirected, node)
            case syntax.Function():
                self.scope.set(FUNCTION + node.name, str(len(self.functions)))
                self.functions.append(node)
                return ""

    def run_in(self, scope: Scope, node: syntax.Node) -> str:
        return self.within(scope, self.stdin, partial(self.run, node))

    def within(self, scope: Scope, stdin: str | None, action: Callable[[], str]) -> str:
        outer = self.scope, self.stdin
        self.scope, self.stdin = scope, stdin
        try:
            return action()
        finally:
            self.scope, self.stdin = outer

    def substitute(self, substitution: syntax.Substitution) -> str:
        stdin = UNKNOWN if substitution.kind == ">" else self.stdin
        with self.budget:
            printed = self._heard(Scope(self.scope), stdin, partial(self.run, substitution.body), "")
        if substitution.kind == "$":
            if isinstance(printed, Either):
                printed = self.one_of(f"output {id(substitution)}", printed.texts)
            return printed.rstrip("\n")
        path = f"/dev/fd/{63 + len(self.files)}"
        self.files[path] = [printed]
        return path

    def invocation(self, program: str, argv: list[Arg]) -> Invocation:
        return Invocation(
            program,
            argv,
            self.stdin,
            self.upstream,
            self.downstream,
            self.scope,
            self.files,
            self.site,
            self.next_step(),
        )

    def next_step(self) -> Step:
        self.steps += 1
        return Step(self.steps, frozenset(self.succeeded), self.script, self.site.is_remote)

    def _each_way(self, follow: Callable[[_N], str], node: _N) -> str:
        """Follow a node once for each value of each ambiguous variable that it reads."""
        try:
            return follow(node)
        except AmbiguousError as ambiguity:
            name, choices = ambiguity.name, ambiguity.choices
        scopes, printed = [], []
        with self.budget:
            for value in choices:
                self.budget.step()
                scopes.append(scope := Scope(self.scope))
                scope.choose(name, (value,))
                printed.append(self.within(scope, self.stdin, partial(self._each_way, follow, node)))
        self.budget.produce(16 * self.scope.merge(scopes))
        return any_of(printed)

    def _pipeline(self, pipeline: syntax.Pipeline) -> str:
        stdin, upstream = self.stdin, self.upstream
        *feeders, last = pipeline.stages
        # What is printed matters only up to the last stage that is not idle.
        listening = len(feeders)
        while not self.is_heard and listening and self._can_be_skipped(pipeline.stages[listening]):
            listening -= 1
        for stage, reader in zip(feeders[:listening], pipeline.stages[1:], strict=False):
            stdin = self._heard(Scope(self.scope), stdin, partial(self.run, stage), _named_program(reader))
            self.budget.produce(len(stdin))
            self.upstream = self.last_argv
        downstream = self.downstream
        if listening < len(feeders):
            last, self.downstream = feeders[listening], _named_program(pipeline.stages[listening + 1])
        printed = self.within(Scope(self.scope), stdin, partial(self.run, last))
        self.upstream, self.downstream = upstream, downstream
        return printed

    def _can_be_skipped(self, node: syntax.Node) -> bool:
        return isinstance(node, syntax.Command) and node.is_plain and self.is_idle(node)

    def _heard(self, scope: Scope, stdin: str | None, action: Callable[[], str], reader: str) -> str:
        """Follow something whose output is kept, or piped to the program `reader`."""
        outer = self.is_heard, self.downstream
        self.is_heard, self.downstream = True, reader
        try:
            return self.within(scope, stdin, action)
        finally:
            self.is_heard, self.downstream = outer

    def _and_or(self, chain: syntax.AndOr) -> str:
        """Commands joined by the same operator each run only after the one before, and so share a scope."""
        succeeded, steps, previous = self.succeeded, self.steps, chain.first
        is_sure = all(operator == "&&" for operator, _ in chain.rest)
        printed = [self.run(chain.first)]
        scope, joiner = Scope(self.scope), chain.rest[0][0]
        for operator, node in chain.rest:
            if operator != joiner:
                self.budget.produce(16 * self.scope.merge_partial(scope))
                scope, joiner = Scope(self.scope), operator
            if is_sure and isinstance(previous, syntax.Command) and self.steps == steps + 1:
                self.succeeded = (*self.succeeded[-63:], self.steps)
            steps, previous = self.steps, node
            printed.append(self.run_in(scope, node))
        self.succeeded = succeeded
        if scope.values:
            self.budget.produce(16 * self.scope.merge_partial(scope))
        return any_of(printed) if any(operator == "||" for operator, _ in chain.rest) else all_of(printed)

    def _branch(self, branch: syntax.Branch) -> str:
        scopes, printed = [], []
        with self.budget:
            for condition, body in [*branch.arms, (syntax.NOTHING, branch.otherwise)]:
                printed.append(self.run(condition))
                scopes.append(Scope(self.scope))
                printed.append(self.run_in(scopes[-1], body))
        self.budget.produce(16 * self.scope.merge(scopes))
        return any_of(printed)

    def _loop(self, loop: syntax.Loop) -> str:
        printed = []
        with self.budget:
            for _ in range(_MOST_TURNS):
                scope, inputs = self.scope.watched()
                printed.append(self.run_in(scope, loop.body))
                before = {name: len(self.scope.choices(name)) for name in inputs.intersection(scope.values)}
                self.budget.produce(16 * self.scope.merge_partial(scope))
                if all(len(self.scope.choices(name)) == count for name, count in before.items()):
                    break
        return "".join(dict.fromkeys(printed))

    def _for(self, loop: syntax.For) -> str:
        printed = []
        values = self.fields(loop.words)
        with self.budget:
            for value in values:
                self.scope.set(loop.name, value)
                printed.append(self.run(loop.body))
        return "".join(printed)

    def _redirected(self, node: syntax.Redirected) -> str:
        return self._with_redirects(node.redirects, [], partial(self.run, node.body))

    def _command(self, command: syntax.Command) -> str:
        words = command.words
        declares = bool(words) and isinstance(words[0], Arg) and words[0] in DECLARATIONS
        argv = [self.string(word) for word in words] if declares else self.fields(words)
        saved: dict[str, Choices] = {}
        try:
            for assignment in command.assignments:
                if argv and not declares:
                    saved = self.scope.saved(assignment.name) | saved
                    self.scope.export(assignment.name)
                self._assign(assignment)
            if command.redirects:
                if not words and command.redirects[0].operator == "<":  # `$(<file)` is `$(cat <file)`.
                    argv = [arg("cat", command.redirects[0].target.span)]
                return self._with_redirects(command.redirects, argv, partial(self.execute, argv))
            return self.execute(argv)
        finally:
            if saved:
                self.scope.values.update(saved)

    def _assign(self, assignment: syntax.Assignment) -> None:
        name, scope = assignment.name, self.scope
        keeps = assignment.appends or assignment.index is not None
        before = scope.get(name) or () if keeps else ()
        after: Sequence[str]
        if isinstance(assignment.value, list):
            after = [*before, *(element for word in assignment.value for element in self._listed(word))]
        elif assignment.index is None:
            after = ["".join(before[:1]) + self.string(assignment.value), *before[1:]]
        else:
            index, value = self.text(assignment.index), self.string(assignment.value)
            after = arrays.assigned(before, index, value, any(scope.choices(arrays.ASSOCIATIVE + name)))
            self.budget.produce(16 * len(after))
        self.budget.produce(len(after) + len("".join(after[:1])))
        scope.set(name, *after)
        for value in after if self.reports_all else ():
            if isinstance(value, Arg) or not isinstance(assignment.value, list):
                span = value.span if isinstance(assignment.value, list) else assignment.value.span  # type: ignore[attr-defined]
                self.report(self.invocation("=", [arg(name, span), arg(value, span)]))
        if referent := scope.scalar(REFERENCE + name):
            scope.set(referent, *after)
        if any(value == ("yes",) for value in scope.choices(ALL_EXPORT)):
            scope.export(name)

    def _listed(self, word: syntax.Word) -> Sequence[str]:
        """The elements that one word adds to an array."""
        if not re.match(r"\[.*\]=", literal(word)):
            return self.fields([word])
        key, _, value = self.string(word)[1:].partition("]=")
        return [arrays.keyed(key, value)]

    def _with_redirects(
        self, redirects: list[syntax.Redirect], argv: list[Arg], action: Callable[[], str]
    ) -> str:
        stdin, sink = self.stdin, None
        for redirect in redirects:
            operator, descriptor, target = (
                redirect.operator,
                redirect.descriptor,
                self.string(redirect.target),
            )
            reads = operator.startswith("<")
            text: str | None = None
            if operator.startswith("<<"):
                text = arg(target + "\n", target.span) if operator == "<<<" else target
            elif operator.endswith("&") and (target.isdecimal() or target == "-"):
                text = self.stdin if target == "0" else "".join(self.files.get(f"/dev/fd/{target}", UNKNOWN))
            elif target != "/dev/null":
                access = self.invocation(
                    "<" if operator == "<" else ">", [arg(operator, target.span), target]
                )
                access.upstream = argv
                self.report(access)
                text = access.read(target) if reads else None

            if not reads and descriptor in ("", "1"):
                sink = operator, target
            elif reads and descriptor in ("", "0"):
                stdin = text
            elif reads and text is not None:
                self.files[f"/dev/fd/{descriptor}"] = [text]

        if sink is None:
            return self.within(self.scope, stdin, action)
        printed = self._heard(self.scope, stdin, action, "")
        if not sink[0].endswith("&") and sink[1] != "/dev/null":
            self.invocation(">", argv).write(sink[1], printed, appends=sink[0].endswith(">>"))
        return printed if sink[1] in ("1", "/dev/stdout") else ""


def _named_program(node: syntax.Node) -> str:
    match node:
        case syntax.Command(words=[Arg() as name, *_]):
            return name
    return ""
