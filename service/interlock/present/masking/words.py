"""The words of a call as its evaluation read them, each with its role and the secrets in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from interlock.model.effects import Access, Effect, FileEffect, Run
from interlock.model.paths import basename
from interlock.model.text import MARKERS, Arg, Span, arg
from interlock.present.masking.names import Secrecy, is_secret, secrecy_of
from interlock.present.masking.options import input_separator, secret_places
from interlock.present.masking.programs import NOT_SECRETS
from interlock.present.masking.secret import Secret
from interlock.present.masking.shapes import tokens_in
from interlock.present.masking.spans import Spans
from interlock.present.masking.text import secrets_in
from interlock.present.masking.values import rest_of_word
from interlock.readers.invocation import ASSIGNMENT
from interlock.readers.shell.evaluate.reader import is_modelled

_NOWHERE = (0, 0)
_PRINTERS = frozenset({"echo", "printf", "write-output"})
_DECLARERS = frozenset({"export", "declare", "typeset", "local", "readonly", "env", "sudo"})
_TAKE_A_SETTING = frozenset("-e --env -var --var --set --set-string --build-arg --data-urlencode -F".split())
_SELECTORS = frozenset({"-l", "--selector", "--field-selector", "--filter"})
_SETTING = re.compile(r"(?:--?(?:var|env|set|build-arg)=)?([\w.-]+)=")
_FIELD = re.compile(r"%[sbqd]")
_LINE = re.compile(r"[^\r\n]+")
_AFTER_OPERATOR = re.compile(r"[;&|(`]([\w./-]+)")
_KNOWN_TEXT = re.compile(f"[^{MARKERS}]+")


class Role(Enum):
    TARGET = auto()
    """A program, or a file that is changed. Only a token's shape is masked in it."""
    HELD = auto()
    """An argument of a program that raises a gate."""
    ARGUMENT = auto()
    SUPPLY = auto()
    """Text that is only handed on: a variable's value, standard input, or what `echo` prints."""
    SCRIPT = auto()
    """Text that is run as commands, whose own words are listed too."""


@dataclass(slots=True)
class Word:
    text: Arg
    role: Role
    is_written: bool
    """Whether it is written in the command. If not, it comes from a script on disk or from a pipe."""
    name: str = ""
    """The variable that it is assigned to."""
    secrets: list[Secret] = field(default_factory=list)

    def add(self, secret: Secret) -> None:
        """Keep what the command reveals of the first line. A stray quote can take in lines of commands."""
        line_end = self.text.find("\n", secret.start, secret.end)
        for known in _KNOWN_TEXT.finditer(self.text, secret.start, secret.end if line_end < 0 else line_end):
            self.secrets.append(secret._replace(start=known.start(), end=known.end()))

    def rest(self) -> list[str]:
        """The pieces of the word that are no secret."""
        hidden = Spans((secret.start, secret.end) for secret in self.secrets)
        edges = zip([0, *hidden.ends], [*hidden.starts, len(self.text)], strict=True)
        return [self.text[start:end] for start, end in edges]


class WordReader:
    def __init__(self, command: str, effects: Sequence[Effect], held: Spans) -> None:
        self._command = command
        self._held = held
        # A loop repeats its runs.
        runs = (effect for effect in effects if isinstance(effect, Run) and effect.argv)
        self._runs = list({_identity(run): run for run in runs}.values())
        heads = [run.argv[0] for run in self._runs if not (run.step.script or _has_no_program(run))]
        self.programs = Spans(head.span for head in heads)
        """Where the name of a program is written, or a script that holds one."""
        self._program_names = set(map(str, heads))
        self._changed = {
            (effect.path.span, basename(effect.path))
            for effect in effects
            if isinstance(effect, FileEffect) and effect.access is not Access.READ
        }

    def words(self) -> list[Word]:
        words = []
        for run in self._runs:
            if run.program == ASSIGNMENT:
                words.append(self._assigned(run))
            else:
                words += self._arguments(run)
                words += self._input(run)
        return words

    def _assigned(self, run: Run) -> Word:
        name, value = run.argv[0], run.argv[-1]
        word = Word(value, Role.SUPPLY, not run.step.script, str(name))
        if is_secret(value, secrecy_of(name)):
            word.add(Secret(0, len(value), word.name))
        for secret in secrets_in(value):
            word.add(secret)
        return word

    def _arguments(self, run: Run) -> list[Word]:
        argv = run.argv
        usual = Role.HELD if self._held.overlaps(*argv[0].span) else Role.ARGUMENT
        if run.program in _PRINTERS:
            usual = Role.SUPPLY
        first = usual if _has_no_program(run) else Role.TARGET
        roles = [first, *(self._special_role(text) or usual for text in argv[1:])]
        words = [Word(text, role, not run.step.script) for text, role in zip(argv, roles, strict=True)]
        for before, word in zip(["", *argv], words, strict=False):
            for secret in self._in_argument(word, before, run.program):
                word.add(secret)
        for place in secret_places(argv, may_wrap=not is_modelled(run.program)):
            word = words[place.word]
            end = place.end_in(word.text, place.offset, len(word.text))
            is_shown = word.role in (Role.TARGET, Role.SCRIPT) or self._starts_a_program(word.text)
            if not is_shown and is_secret(word.text[place.offset : end], place.secrecy):
                word.add(Secret(place.offset, end))
        if run.program == "printf" and len(words) > len(["printf", "format"]):
            _mark_printf_arguments(words[1], words[2:])
        return words

    def _special_role(self, text: Arg) -> Role | None:
        if self._is_script(text):
            return Role.SCRIPT
        if (text.span, basename(text)) in self._changed and "://" not in text:
            return Role.TARGET
        return None

    def _is_script(self, text: Arg) -> bool:
        if not self.programs.overlaps(*text.span):
            return False
        if " " in text or "\n" in text:
            return True
        return not self._program_names.isdisjoint(_AFTER_OPERATOR.findall(text))

    def _starts_a_program(self, text: Arg) -> bool:
        """Whether a wrapper's argument is the name of the program that it runs."""
        return text in self._program_names and self.programs.overlaps(*text.span)

    def _in_argument(self, word: Word, before: str, program: str) -> Iterator[Secret]:
        text = word.text
        names_target = program in NOT_SECRETS.get(before, ())
        if word.role is Role.SCRIPT or names_target:
            return
        if text.startswith(("--key=", "--secret=")) and program in NOT_SECRETS[text.partition("=")[0]]:
            return
        if word.role is Role.TARGET or before in _SELECTORS:
            yield from tokens_in(text)
            return
        yield from secrets_in(text)
        setting = _SETTING.match(text)
        if setting and (
            program in _DECLARERS or before in _TAKE_A_SETTING or self._is_one_value(setting, text)
        ):
            span = (setting.end(), len(text)) if program in _DECLARERS else rest_of_word(text, setting.end())
            if is_secret(text[slice(*span)], secrecy_of(setting[1])):
                yield Secret(*span, setting[1])

    def _is_one_value(self, setting: re.Match[str], text: Arg) -> bool:
        """Whether all that follows `NAME=` is its value, as in `--name=a b` and `NAME='a b'`."""
        quoted = (setting[0] + "'", setting[0] + '"')
        return text.startswith("-") or self._command.startswith(quoted, text.span[0])

    def _input(self, run: Run) -> Iterator[Word]:
        if not run.stdin:
            return
        is_written = isinstance(run.stdin, Arg) and not run.step.script
        text = run.stdin if isinstance(run.stdin, Arg) else arg(run.stdin, _NOWHERE)
        if is_written and self._is_script(text):
            return
        word = Word(text, Role.SUPPLY, is_written)
        if is_written:
            for secret in secrets_in(text):
                word.add(secret)
        separator = input_separator(run.argv)
        if run.program == "read" and secrecy_of(run.argv[-1]) is Secrecy.ALWAYS:
            separator = ""
        if separator is not None:
            for start, end in _input_secrets(text, separator, only_first=run.program == "sudo"):
                word.add(Secret(start, end))
        yield word


def _has_no_program(run: Run) -> bool:
    """The command of a container may be only options, for a program that its image names."""
    return run.argv[0].startswith("-")


def _mark_printf_arguments(template: Word, arguments: list[Word]) -> None:
    """In `printf 'TOKEN=%s' VALUE`, the secret is the value."""
    fields = [found.start() for found in _FIELD.finditer(template.text)]
    secret_starts = {secret.start for secret in secrets_in(_FIELD.sub("xx", template.text))}
    for start, argument in zip(fields, arguments, strict=False):
        if start in secret_starts:
            argument.add(Secret(0, len(argument.text)))


def _input_secrets(text: str, separator: str, only_first: bool) -> Iterator[Span]:
    """Each line of a program's input, from the separator on. `sudo` passes all but the first line on."""
    for line in _LINE.finditer(text):
        start = line.start() + max(line[0].find(separator), 0) + len(separator)
        if is_secret(text[start : line.end()], Secrecy.ALWAYS):
            yield start, line.end()
        if only_first:
            return


def _identity(run: Run) -> tuple[object, ...]:
    return run.program, run.argv[0].span, run.argv[-1].span, tuple(run.argv), run.stdin
