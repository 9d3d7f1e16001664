"""What code in another language does: the commands that it spells out, and the files that it names."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import msgspec

from interlock.model.effects import Access, FileEffect, Step
from interlock.model.paths import resolve
from interlock.model.regex_set import RegexSet, literally
from interlock.model.text import DOWNLOADED, UNKNOWN, Arg, Span, arg, cover, literal_arg
from interlock.readers.follower import Follower
from interlock.readers.invocation import Invocation, Launch, shell_argv
from interlock.readers.programs.inline import python, scripting
from interlock.readers.programs.inline.acts import Code, CodeAct, FileVerb, Runs, Touches
from interlock.readers.programs.options import Options, Parsed
from interlock.readers.programs.scripts.sources import Source, read_first, read_source


@dataclass(frozen=True, eq=False)
class Language:
    options: Options
    """Its `--eval` carries code."""
    acts: Callable[[Code], Iterator[CodeAct]]
    words: tuple[str, ...]
    """Code that has none of these words does nothing that is followed."""
    suffixes: tuple[str, ...] = ()
    """A script on disk is read if its name ends in one of these. The empty one fits any name."""

    def may_act(self, flat: str, sees_disk: bool) -> bool:
        """Whether arguments, in lower case and unquoted, may hold code that acts or name a script to read."""
        if sees_disk and any(suffix in flat for suffix in self.suffixes):
            return True
        if self is _PYTHON and _ATTACHED_MODULE.search(flat):
            return True
        return self._flat_words.found_in(flat) is not None

    def has_words(self, code: str) -> bool:
        return self._words.found_in(code) is not None

    def compile(self) -> None:
        """Do now what the first tests would."""
        self._words.compile()
        self._flat_words.compile()

    @cached_property
    def _words(self) -> RegexSet:
        return RegexSet(map(literally, self.words))

    @cached_property
    def _flat_words(self) -> RegexSet:
        return RegexSet(literally(word.lower().strip('"')) for word in self.words)


_PYTHON = Language(
    Options("c|eval= m|module= W= X= b B d E I O P q s S u v"), python.acts, python.WORDS, suffixes=("",)
)
_NODE = Language(
    Options("e|eval= p|print r|require= import= input-type= loader= env-file= run= A|allow-all"),
    scripting.javascript_acts,
    scripting.JAVASCRIPT_WORDS,
    suffixes=(".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"),
)
_AWK = Language(Options("F= v= f= e|eval="), scripting.awk_acts, ("system", 'sh"', ">"))
LANGUAGES = {
    **dict.fromkeys(("python", "pypy"), _PYTHON),
    **dict.fromkeys(("node", "nodejs", "bun", "tsx", "ts-node", "deno", "zx"), _NODE),
    "ruby": Language(Options("e|eval= r= I= n p"), scripting.ruby_acts, scripting.RUBY_WORDS, (".rb",)),
    "perl": Language(
        Options("e|E|eval= M= I= i? n p l w"), scripting.perl_acts, scripting.RUBY_WORDS, (".pl",)
    ),
    "php": Language(Options("r|eval= d="), scripting.perl_acts, scripting.RUBY_WORDS, (".php",)),
    "osascript": Language(Options("e|eval= l= s="), scripting.applescript_acts, ("script",)),
    **dict.fromkeys(("awk", "gawk", "mawk"), _AWK),
}

_VERSION = re.compile(r"(?<=[a-z])[0-9](?:\.[0-9]{1,2}){0,2}\Z")
_MODULE_OPTION = re.compile(r"-[bBdEIOPqsSuv]*m(.*)")
_ATTACHED_MODULE = re.compile(r"(?<!\S)-[a-z]*m\S")
_LAST_ACCESS = {
    FileVerb.OVERWRITE: Access.OVERWRITE,
    FileVerb.COPY: Access.OVERWRITE,
    FileVerb.COPY_TREE: Access.OVERWRITE,
    FileVerb.MOVE: Access.OVERWRITE,
    FileVerb.DELETE: Access.DELETE,
    FileVerb.DELETE_TREE: Access.DELETE,
    FileVerb.APPEND: Access.EDIT,
    FileVerb.READ: Access.READ,
}
"""What each verb does to its last path."""


def language_of(program: str) -> Language | None:
    return LANGUAGES.get(_VERSION.sub("", program) if program[-1:].isdigit() else program)


def launches(language: Language, invocation: Invocation, follower: Follower) -> Iterator[Launch]:
    args = invocation.argv[1:]
    if language is _PYTHON and (module := _module_and_arguments(args)):
        yield _as_program(module)
        path = module[0].replace(".", "/")
        source = read_first([f"{path}.py", f"{path}/__main__.py"], invocation, follower.inspector)
        yield from _read(language, source, module[1:], invocation, follower)
        return
    if language is _NODE:
        args = _with_plain_eval(args, invocation.program)
    for parsed in language.options.leading(args):
        yield from _run(language, parsed, invocation, follower)
        if parsed.first("--eval"):
            break


def _run(language: Language, parsed: Parsed, invocation: Invocation, follower: Follower) -> Iterator[Launch]:
    texts, operands = parsed.all("--eval"), parsed.operands
    if not texts and (parsed.first("--print") or language is _AWK):
        texts, operands = operands[:1], operands[1:]
    if texts:
        source = Source(UNKNOWN, arg("\n".join(texts), cover(*texts)), is_on_disk=False)
        yield from _read(language, source, operands, invocation, follower)
        return

    name = operands[0] if operands else "-"
    written = invocation.read(name)
    if written is not None and written.strip() == DOWNLOADED:
        yield Launch([arg(DOWNLOADED, cover(*invocation.argv))])
        return
    if written is None and name != "-":
        # A script on disk is also a program like any other, such as `manage.py`.
        yield _as_program(operands)
    is_script = name.endswith(language.suffixes) or (language.suffixes and "/" in name)
    if written is not None or is_script:
        yield from _read(
            language, read_source(name, invocation, follower.inspector), operands[1:], invocation, follower
        )


def _as_program(operands: list[Arg]) -> Launch:
    """A script's folder is left out, so that the file is not looked up again to be run by its first line."""
    script, *arguments = operands
    return Launch([arg(python.program_for(script), script.span), *arguments])


def _read(
    language: Language,
    source: Source | None,
    arguments: list[Arg],
    invocation: Invocation,
    follower: Follower,
) -> Iterator[Launch]:
    if source is None or not language.has_words(source.text):
        return
    if not source.is_on_disk:
        follower.budget.produce(len(source.text))
    home = invocation.scope.scalar("HOME") or UNKNOWN
    code = Code(source.text, home, follower.budget, source.path, arguments, source.is_on_disk)
    span = cover(*invocation.argv, source.text) if isinstance(source.text, Arg) else cover(*invocation.argv)
    lines = source.text.split("\n")
    for act in list(language.acts(code)):
        script = source.line(act.line, "".join(lines[act.line - 1 : act.line]))
        if isinstance(act, Runs):
            if argv := _argv(act, span):
                yield Launch(argv, act.env, act.cwd, inherits_stdin=False, script=script)
        elif source.is_on_disk and act.verb is FileVerb.READ:
            continue  # A script that opens a key mostly uses it, and does not show it.
        elif UNKNOWN not in act.cwd + "".join(act.paths):
            argv = [literal_arg(word, span) for word in (*act.verb.value, *act.paths)]
            yield Launch(argv, cwd=act.cwd, inherits_stdin=False, script=script)
        else:
            step = msgspec.structs.replace(invocation.step, script=script or invocation.step.script)
            for effect in _unsure_effects(act, span, invocation, step):
                follower.inspector.touch(effect)


def _argv(act: Runs, span: Span) -> list[Arg]:
    """Only a command whose program the code spells out is followed."""
    command = act.command
    if not command or command[0].startswith(UNKNOWN):
        return []
    if isinstance(command, str):
        return shell_argv(arg(command, span))
    return [literal_arg(word, span) for word in command]


def _unsure_effects(act: Touches, span: Span, invocation: Invocation, step: Step) -> Iterator[FileEffect]:
    """Code mostly computes its paths, so one that is not known is saved for undo and is not held."""
    folder = invocation.local_path(act.cwd or ".")
    paths = [literal_arg(invocation.path(resolve(folder, path)), span) for path in act.paths]
    if act.verb is FileVerb.MOVE:
        yield FileEffect(Access.MOVE, paths[0], step, is_recursive=True)
    is_recursive = act.verb in (FileVerb.DELETE_TREE, FileVerb.COPY_TREE)
    yield FileEffect(_LAST_ACCESS[act.verb], paths[-1], step, is_recursive)
    if act.verb in (FileVerb.COPY, FileVerb.MOVE) and UNKNOWN not in paths[-1]:  # It may be a folder.
        yield FileEffect(Access.OVERWRITE, literal_arg(f"{paths[-1]}/{UNKNOWN}", span), step)


def _with_plain_eval(args: list[Arg], program: str) -> list[Arg]:
    """`node -pe`, `deno eval` and `deno run`, as the options and operands that they stand for."""
    if program == "deno" and args[:1] == ["run"]:
        return args[1:]
    return [arg("-e", word.span) if word in ("-pe", "eval") else word for word in args]


def _module_and_arguments(args: list[Arg]) -> list[Arg]:
    """What `python -m module args` runs, taken as a program."""
    for at, word in enumerate(args):
        if found := _MODULE_OPTION.fullmatch(word):
            attached = [arg(found[1], word.span)] if found[1] else []
            return attached + args[at + 1 :]
        is_a_value = at > 0 and args[at - 1] in ("-W", "-X")
        if not is_a_value and (not word.startswith("-") or word.endswith("c")):
            break
    return []
