"""Expanding words in a context, which is what lets the expansion follow their substitutions."""

from functools import partial
from typing import cast

from msgspec.structs import replace

from interlock.model.text import UNKNOWN, Arg
from interlock.readers.invocation import WrittenFile
from interlock.readers.shell.evaluate.context import Context
from interlock.readers.shell.evaluate.jumps import run_in_subshell
from interlock.readers.shell.evaluate.printed import Either
from interlock.readers.shell.expand.expander import Expander
from interlock.readers.shell.parse.syntax import Delivery, Substitution, Template, Word

_FIRST_DESCRIPTOR = 63
"""The number in the first `/dev/fd/N` that bash gives to `<(command)`."""


def expander_in(context: Context) -> Expander:
    substitute = partial(_substitute, context)
    budget = context.reading.budget
    return Expander(
        context.scope, budget, context.dialect, context.is_zsh, substitute, context.note_zsh_may_differ
    )


def expand_fields(words: list[Word], context: Context) -> list[Arg]:
    for word in words:
        if type(word) is Template:
            return expander_in(context).fields(words)
    return cast("list[Arg]", words.copy())


def expand_string(word: Word, context: Context) -> Arg:
    return word if isinstance(word, Arg) else expander_in(context).string(word)


def _substitute(context: Context, substitution: Substitution, expander: Expander) -> str:
    text = _replacement(substitution, context)
    if isinstance(text, Either):
        text = expander.one_of(f"output {id(substitution)}", text.texts)
    return text.rstrip("\n")


def _replacement(substitution: Substitution, context: Context) -> str:
    # bash turns `set -e` off in a substitution.
    inner = replace(context, output_is_used=True, downstream="", is_tested=True)
    if substitution.delivery is Delivery.WRITABLE_FILE:
        inner = replace(inner, stdin=UNKNOWN, stdin_file=None)
    with context.reading.budget:
        printed = run_in_subshell(substitution.body, inner).printed
    if substitution.delivery is Delivery.TEXT:
        return printed
    files = context.reading.files
    path = f"/dev/fd/{_FIRST_DESCRIPTOR + len(files)}"
    files[path] = WrittenFile([printed])
    return path
