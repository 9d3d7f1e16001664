"""Following a script's commands into cmdlets, functions, programs and other scripts."""

import re
from functools import partial

from interlock.model.effects import Run, ScriptLine, Step
from interlock.model.text import DOWNLOADED, UNKNOWN, Arg, Span, arg, is_unknown
from interlock.readers.invocation import shell_argv
from interlock.readers.limits import LimitError
from interlock.readers.powershell import file_cmdlets, pipeline_cmdlets, system_cmdlets
from interlock.readers.powershell.arguments import arguments_of, as_words, program_word
from interlock.readers.powershell.call import Call
from interlock.readers.powershell.file_cmdlets import FOLDER_STACK
from interlock.readers.powershell.functions import declared_in, first_values
from interlock.readers.powershell.parameters import Argument
from interlock.readers.powershell.pipeline_cmdlets import ALIAS
from interlock.readers.powershell.scanner import scan
from interlock.readers.powershell.statements import FUNCTION, Walker
from interlock.readers.powershell.syntax import Command, Script
from interlock.readers.powershell.tree import Node, parse
from interlock.readers.powershell.values import (
    FALSE,
    NOT_KNOWN,
    TRUE,
    FileItem,
    Item,
    Value,
    as_text,
    text_of,
)
from interlock.readers.powershell.variables import Variables
from interlock.readers.windows.host import Host, Origin

CMDLETS = {
    name: cmdlet
    for module in (file_cmdlets, pipeline_cmdlets, system_cmdlets)
    for cmdlet in module.CMDLETS
    for name in cmdlet.names.split()
}
_ALSO_PROGRAMS = frozenset("rm rmdir cp mv cat ls tee kill ps curl wget".split())
"""On Unix these are no aliases, so with an option that the cmdlet lacks they are read as the programs."""
_CONSTANTS: dict[str, Value] = {"true": (TRUE,), "false": (FALSE,), "null": (), FOLDER_STACK: (), "args": ()}
_OTHER_DRIVE = re.compile(r"(?:env|variable|alias|function|hk[a-z]{2}|cert|wsman|registry):", re.IGNORECASE)
_LONE_RETURN = re.compile(r"\r(?!\n)")
"""It ends a line, as a line feed does."""
_FILE_SYSTEM = re.compile(r"\A(?:microsoft\.powershell\.core\\)?filesystem::", re.IGNORECASE)
_ASSIGNED = re.compile(r"\$\{?([\w:]+)\}?\s*+(?:[-+*/%?]{0,2}=|in\b|,)")
_ACTS_BY_METHOD = re.compile(
    r"(?:\.|::)(?:delete|move|copy|write|read|append|kill|start|invoke|upload)\w*\(", re.I
)


class Interpreter:
    def __init__(self, host: Host, cwd: str) -> None:
        self.host = host
        self.variables = Variables(host.budget, self._inherited)
        self.variables.set("pwd", (FileItem(cwd),))
        self.signatures: dict[Script, Node] = {}
        self._walker = Walker(self)
        self._origins: dict[int, tuple[str, Origin]] = {}
        """For each text that was scanned, by its identity: the text, and where it stands."""
        self._origin = Origin((0, 0))
        self._trees: dict[Script, Node | None] = {}
        self._unread: list[Script] = []
        """The blocks in the command itself that may not have been run."""
        self._running: list[Script] = []

    def read(self, text: str, origin: Origin) -> None:
        if DOWNLOADED in text or is_unknown(text):
            self.run_text(text, origin.span)
            return
        try:
            self._run_source(text, origin, [])
        except RecursionError:
            raise LimitError("one of its expressions is too long to follow") from None
        # An agent's shell may outlive the command, so a block that is only defined counts too.
        while self._unread:
            block = self._unread.pop()
            if block not in self._trees:
                self.variables.maybe(partial(self._call, block, None, None))

    def place(self, span: Span) -> Span:
        return self._origin.place(span)

    def follow(self, node: Node) -> Value:
        return self._walker.follow(node)

    def run(self, script: Script) -> Value:
        outer = self._origin
        self._origin = self._origins.get(id(script.text), ("", outer))[1]
        try:
            with self.host.budget:
                tree = self._tree(script)
                return self.follow(tree) if tree else self._run_unparsed(script)
        finally:
            self._origin = outer

    def run_block(self, block: Script, arguments: Value = (), current: Value | None = None) -> Value:
        return self._call(block, [Argument((0, 0), (item,)) for item in arguments], current)

    def run_text(self, text: str, span: Span) -> Value:
        if DOWNLOADED in text or is_unknown(text):  # The rules for shells say what that means.
            return self.run_program(shell_argv(arg(text, span)))
        return self._run_source(text, Origin(span, script=self.host.script), None)

    def run_program(self, argv: list[Arg], stdin: str | None = None, cwd: str = "") -> Value:
        variables = self.variables
        env = {name: as_text(variables.get(f"env:{name}")) or None for name in sorted(variables.environment)}
        printed = self.host.launch(argv, cwd or as_text(variables.get("pwd")), env, stdin)
        return tuple(printed.splitlines()) or NOT_KNOWN

    def path(self, item: Item, span: Span, is_literal: bool = False) -> Arg | None:
        text = _FILE_SYSTEM.sub("", text_of(item))
        if not text or _OTHER_DRIVE.match(text):
            return None
        is_pattern = isinstance(item, FileItem) or not is_literal
        return self.host.path(text, as_text(self.variables.get("pwd")), span, is_pattern)

    def run_command(self, command: Command, piped: Value | None) -> Value:
        arguments = [
            argument
            for word in command.words
            for argument in arguments_of(word, self.place(word.span), self._walker.expressions)
        ]
        if command.words:
            self.host.script = self._origin.line_at(command.words[0].span[0])
        for operator, word in command.redirects:
            for argument in arguments_of(word, self.place(word.span), self._walker.expressions):
                if path := self.path(as_text(argument.value or ()), argument.span, is_literal=True):
                    self.run_program([arg(operator, argument.span), path])
        if not arguments:
            return ()
        head, *rest = arguments
        output: list[Item] = []
        for name in head.value or ():
            if isinstance(name, Script):
                output += self._call(name, rest, piped)
            else:
                output += self._run_named(
                    program_word(text_of(name), command.words[0], head.span), rest, piped
                )
        return tuple(output)

    def _run_named(self, name: Arg, arguments: list[Argument], piped: Value | None) -> Value:
        if alias := self.variables.get(ALIAS + name):
            name = arg(as_text(alias), name.span)
        key = name.lower()
        key = key.rpartition("\\")[2] if key.startswith("microsoft.powershell.") else key
        for body in self.variables.get(FUNCTION + key):
            if isinstance(body, Script):
                return self._call(body, arguments, piped)
        words = [name, *as_words(arguments)]
        cmdlet = CMDLETS.get(key)
        bound = cmdlet.parameters.bind(arguments) if cmdlet else None
        if cmdlet and bound and (_fits(bound.is_exact, words) or key not in _ALSO_PROGRAMS):
            self.host.note(Run(key, words, "", Step(), None if piped is None else as_text(piped, "\n")))
            is_rehearsal = bound.is_surely_on("whatif") or (
                "whatif" not in bound.named and key.startswith("remove-") and self._rehearses()
            )
            return () if is_rehearsal else cmdlet.follow(Call(self, name.span, bound, piped))
        if key.endswith((".ps1", ".psm1")):
            return self.run_file(name, arguments)
        # Any other command may run the blocks that it is given, as `switch` and `Measure-Command` do.
        for block in (item for each in arguments for item in each.value or () if isinstance(item, Script)):
            if key.removesuffix(".exe") not in ("pwsh", "powershell"):
                self.variables.maybe(partial(self._call, block, [], piped or NOT_KNOWN))
        stdin = None if piped is None else as_text(piped, "\n") + "\n"
        return self.run_program([self.host.as_unix(word) for word in words], stdin)

    def _rehearses(self) -> bool:
        return self.variables.choices("whatifpreference") == [(TRUE,)]

    def run_file(self, name: Arg, arguments: list[Argument]) -> Value:
        path = self.path(name, name.span, is_literal=True)
        text = self.host.script_text(path) if path else None
        if path is None or text is None:
            return NOT_KNOWN
        location: dict[str, Value] = {
            "psscriptroot": (path.rpartition("/")[0],),
            "pscommandpath": (str(path),),
        }
        origin = Origin(name.span, script=ScriptLine(str(path), 0), text=text)
        outer = self.host.script
        try:
            return self.variables.with_locals(location, partial(self._run_source, text, origin, arguments))
        finally:
            self.host.script = outer

    def _run_source(self, text: str, origin: Origin, arguments: list[Argument] | None) -> Value:
        """With no `arguments`, the text runs as part of what is running."""
        self.host.budget.produce(len(text))
        # The space makes it a copy, since the same text may stand in two places.
        text = _LONE_RETURN.sub("\n", text) + " "
        self._origins[id(text)] = text, origin
        script = scan(text, self.host.budget)
        return self.run(script) if arguments is None else self._call(script, arguments, None)

    def _tree(self, script: Script) -> Node | None:
        if script not in self._trees:
            self.host.budget.produce(len(script.outline))
            self._trees[script] = parse(script)
            if self.host.script is None:
                self._unread += (piece for piece in script.pieces.values() if isinstance(piece, Script))
        return self._trees[script]

    def _run_unparsed(self, script: Script) -> Value:
        """Follow each command on its own, with every variable that the script assigns as not known."""
        for name in _ASSIGNED.findall(script.source):
            self.variables.set(name, NOT_KNOWN)
        for method in _ACTS_BY_METHOD.finditer(script.source):
            if script.outline[method.end() - 1] == "(" and not self._origin.script:
                span = self.place((script.start + method.start(), script.start + method.end()))
                self.host.unreadable(
                    span, "it cannot be parsed as PowerShell, and it calls a method that may act"
                )
        for piece in script.pieces.values():
            if isinstance(piece, Command):
                self.variables.up_to_any(
                    [partial(self.run_command, piece, NOT_KNOWN if piece.is_piped else None)]
                )
            elif isinstance(piece, Script):
                self.variables.maybe(partial(self.run, piece))
            else:
                self.variables.each_way(partial(self._walker.expressions.item, piece))
        return NOT_KNOWN

    def _call(self, body: Script, arguments: list[Argument] | None, piped: Value | None) -> Value:
        if self._running.count(body) > 1:
            return NOT_KNOWN  # Recursion is followed one level.
        tree = self._tree(body)
        declaration = self.signatures.get(body) or (tree.child("param_block") if tree else None)
        values = first_values(declared_in(declaration), arguments, piped, self.follow)
        self._running.append(body)
        try:
            steps = [partial(self.run, body)]
            return self.variables.with_locals(values, partial(self.variables.up_to_any, steps))
        finally:
            self._running.pop()

    def _inherited(self, name: str) -> Value:
        if name.startswith((ALIAS, FUNCTION)):
            return ()
        if name == "home" or name.startswith("env:"):
            return (self.host.variable(name.removeprefix("env:")) or UNKNOWN,)
        return _CONSTANTS.get(name, NOT_KNOWN)


def _fits(is_exact: bool, words: list[Arg]) -> bool:
    return is_exact and not any(word.startswith("--") or re.fullmatch(r"-\d+", word) for word in words[1:])
