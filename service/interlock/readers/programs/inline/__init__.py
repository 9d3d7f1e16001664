"""Commands that inline code in another language hands to a shell or a subprocess."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from interlock.model.text import DOWNLOADED, UNKNOWN, Arg, arg, cover
from interlock.readers.inspector import Inspector
from interlock.readers.invocation import Invocation, Launch, shell_argv
from interlock.readers.limits import Budget
from interlock.readers.programs.inline import python, scripting
from interlock.readers.programs.inline.commands import InlineCommand
from interlock.readers.programs.options import Options


@dataclass(frozen=True)
class Language:
    options: Options
    """Its `--eval` carries code."""
    commands: Callable[[str, Budget], Iterator[InlineCommand]]
    words: tuple[str, ...]
    """Code that has none of these words starts no command that is followed."""
    file_words: tuple[str, ...] = ()
    """With one of these it may change a file that it names, which is reported as a run of `tee`."""


_PYTHON = Language(Options("c|eval= m|module= W= X="), python.commands, python.WORDS, python.FILE_WORDS)
_NODE = Language(
    Options("e|eval= p|print r|require= import= input-type= loader= env-file="),
    scripting.javascript_commands,
    scripting.JAVASCRIPT_WORDS,
    scripting.JAVASCRIPT_FILE_WORDS,
)
LANGUAGES = {
    "python": _PYTHON,
    "pypy": _PYTHON,
    **dict.fromkeys(("node", "nodejs", "bun", "tsx", "deno", "zx"), _NODE),
    "ruby": Language(Options("e|eval= r= I="), scripting.ruby_commands, scripting.WORDS),
    "perl": Language(Options("e|E|eval= M= I= i?"), scripting.ruby_commands, scripting.WORDS),
    "php": Language(Options("r|eval= d="), scripting.ruby_commands, scripting.WORDS),
    **dict.fromkeys(
        ("awk", "gawk", "mawk"),
        Language(Options("F= v= f= e|eval="), scripting.awk_commands, ("system", 'sh"')),
    ),
}
_VERSION = re.compile(r"(?<=[a-z])[0-9](?:\.[0-9]{1,2}){0,2}\Z")


def language_of(program: str) -> Language | None:
    return LANGUAGES.get(_VERSION.sub("", program) if program[-1:].isdigit() else program)


def launches(
    language: Language, invocation: Invocation, budget: Budget, inspector: Inspector
) -> Iterator[Launch]:
    args = invocation.argv[1:]
    if language is _PYTHON and (module := _module(args)):
        yield Launch(module)
        return
    parsed = language.options.parse(
        [arg("-e", word.span) if word in ("-pe", "eval") else word for word in args], stops=True
    )
    texts: list[str | None] = [*parsed.all("--eval")]
    if not texts and (parsed.first("--print") or invocation.program.endswith("awk")):
        texts += parsed.operands[:1]
    elif not texts:
        texts.append(invocation.read(parsed.operands[0] if parsed.operands else "-"))
        if parsed.operands and texts == [None] and parsed.operands[0] != "-":
            yield Launch(parsed.operands)  # A script on disk is a program like any other: `python manage.py`.
    code = "\n".join(filter(None, texts))

    span = cover(*invocation.argv, *(text for text in texts if isinstance(text, Arg)))
    if code.strip() == DOWNLOADED:
        yield Launch([arg(DOWNLOADED, span)])
    elif any(word in code for word in language.words) or (
        any(word in code for word in language.file_words)
        and not inspector.ignores_files(code, invocation.cwd)
    ):
        budget.produce(len(code))
        for command in language.commands(code, budget):
            words = command.words
            if words and not words[0].startswith(UNKNOWN):  # Only what the code spells out is followed.
                argv = (
                    shell_argv(arg(words, span)) if isinstance(words, str) else [arg(w, span) for w in words]
                )
                yield Launch(argv, command.env, command.cwd, inherits_stdin=False)


def _module(args: list[Arg]) -> list[Arg]:
    """What `python -m module args` runs, taken as a program."""
    for at, word in enumerate(args):
        if found := re.fullmatch(r"-[bBdEIOPqsSuv]*m(.*)", word):
            return [arg(name, word.span) for name in found.groups() if name] + args[at + 1 :]
        if not word.startswith("-") or word.endswith("c"):
            break
    return []
