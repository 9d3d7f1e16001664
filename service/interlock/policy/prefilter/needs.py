"""What a text must contain to reach each rule, worked out from the rules themselves."""

import re
import string
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from interlock.policy.matching import RuleMatcher
from interlock.policy.rules import UNKNOWN_PROGRAM
from interlock.readers.programs.access import REMOVERS
from interlock.readers.programs.git.options import SUBCOMMANDS
from interlock.readers.programs.inline import LANGUAGES
from interlock.readers.programs.makefiles import MAKERS
from interlock.readers.programs.options import Options
from interlock.readers.programs.wrappers import WRAPPERS
from interlock.readers.shell.evaluate.reader import EVALUATORS, SHELLS

GLOB, PIPE, OUTPUT, INPUT, ESCAPE, QUOTED_EXPANSION = PUNCTUATION = ("*", "|", ">", "<", "\\", "$")
"""Stand-ins for punctuation, which count as words."""

_ATTACHED = r"-(?<![\w-]-)[a-z0-9]*{}\S"
_REDIRECTS = {OUTPUT, "tee"}
_DOT_COMMAND = r"[.](?<![^\s;&|(][.])\s"
_GLOB_WITH_ARGUMENTS = (
    r"/(?<![\w.:/<]/)[^\s*?[]{0,256}[*?[(](?![\w./*-]{0,256}(?: 2>/dev/null)?(?: [|] | && |; ))"
)
_ONLY_READ = "grep|rg|cat|head|tail|wc|ls|basename"
_DOWNLOADERS = {"curl", "wget"}
_GIT = {"git", "hub"}
_GIT_VERB = r"(?:git|hub)(?:[.]exe)?(?:[-\s]+(?:{}|for-each-repo)|\s*[^a-z\s.-]|\s+-)|alias"
"""The subcommand follows `git`, unless a global option, a redirect or an alias comes between."""
_GIT_RUNS_TEXT = {"foreach", "editor", "pager", "ssh", "sshcommand", "external", "fsmonitor", "askpass"}


@dataclass(frozen=True, slots=True)
class Need:
    """One way to reach a rule. All of it is about the text in lower case, with quotes deleted."""

    clauses: list[set[str]]
    """It has a word from each set, programs first. A set with an empty word always holds."""
    patterns: tuple[str, ...] = ()
    """Each of these regular expressions is found in it. The least likely should come first."""


def rule_needs(matcher: RuleMatcher, tables: Mapping[str, Options]) -> Iterator[Need]:
    rule = matcher.rule
    if rule.program == UNKNOWN_PROGRAM:
        return  # Only what `reader_needs` lists can make a program unknown.
    programs = _clause(*matcher.programs)
    programs |= _GIT if "git" in programs else set()
    for paths, _, _ in matcher.paths:
        yield from (_path_need(programs, path) for path in paths.included)
    if matcher.paths:
        return
    operands = [_argument_clause(*rule.operands)] if rule.operands else []
    operands += [set(matcher.check.words)] if matcher.check and matcher.check.words else []
    mentions = [matcher.check.mentions] if matcher.check and matcher.check.mentions else []
    if not all(program.isalnum() for program in matcher.programs):
        mentions.append("|".join(_longest_literal(program.lower()) for program in matcher.programs))
    for words in matcher.shape.subcommands or [[]]:
        grammars = [tables.get(program, Options()) for program in matcher.programs if program != "git"]
        order: tuple[str, ...] = ()
        if "git" in matcher.programs:
            verbs = words[0].split("|") if words and "" not in _clause(words[0]) else []
            grammars += (SUBCOMMANDS.get(verb, Options()) for verb in verbs or SUBCOMMANDS)
            if verbs and programs == _GIT:
                order = (_GIT_VERB.format("|".join(map(re.escape, verbs)).lower()),)
        options = (_option_pattern(option, grammars) for option in rule.options)
        literals = ("|".join(map(_longest_literal, word.lower().split("|"))) for word in words)
        yield Need([programs, *operands, *map(_clause, words)], (*mentions, *options, *order, *literals))


def reader_needs() -> list[Need]:
    """The ways in which text with no live expansion can still make words, or run what it does not show."""
    return [*_computed_words(), *_unknown_programs(), *_attached_scripts(), *_second_readings()]


def _computed_words() -> Iterator[Need]:
    """Programs whose output, or whose effect on a command, the reader works out."""
    yield _running("parallel")
    yield Need([{"xargs"}], (rf"xargs(?!(?: -[0r]| -n ?[0-9]+)* (?:{_ONLY_READ}) )",))
    yield Need([{"xargs"}, {"echo", "printf", "base64"}])
    yield Need([{"find"}, {"exec", "execdir", "ok", "okdir", "delete"}])
    yield Need([{"fd"}, {"x", "exec"}])
    yield Need([{"printf", "base64"}, _REDIRECTS])
    yield Need([{"echo"}, _REDIRECTS, {ESCAPE}])
    yield Need([{"echo"}, _REDIRECTS], (r"\s-[ne]+\s",))
    yield Need([{"docker", "podman", "nerdctl"}, {"run"}])
    yield Need([_GIT, {"alias"}])
    yield from (_running(name, {PIPE, INPUT, *_REDIRECTS}, pattern=":") for name in MAKERS)
    for name, language in LANGUAGES.items():
        programs = _versions(name) | ({"uv"} if name == "python" else set())
        words = (re.escape(word.strip('"')) for word in language.words)
        yield Need([programs], ("|".join(words).lower(),))


def _unknown_programs() -> Iterator[Need]:
    """A program named by a glob, or a script that is downloaded or piped in."""
    interpreters = {word for name in LANGUAGES for word in _versions(name)}
    yield Need([{"rf", "fr", *_clause(*SUBCOMMANDS)}, {GLOB}], (_GLOB_WITH_ARGUMENTS,))
    yield Need([_DOWNLOADERS, {*SHELLS, *interpreters, "source", "uv", "chmod"}])
    yield Need([_DOWNLOADERS], (_DOT_COMMAND,))
    yield Need([{"stdin", "fd"}, {PIPE}], ("/stdin|/fd/",))
    yield from (_running(name, {PIPE, *_REDIRECTS}) for name in SHELLS)
    yield from (_running(name, {PIPE}) for name, wrapper in WRAPPERS.items() if wrapper.shell)


def _attached_scripts() -> Iterator[Need]:
    """A script, module or path attached to a short option, which hides its first word."""
    yield Need([_GIT, {"rebase", "difftool"}], (_ATTACHED.format("x"),))
    yield Need([_DOWNLOADERS], (_ATTACHED.format("[to]"),))
    yield Need([_versions("python") | _versions("pypy")], (_ATTACHED.format("m"),))
    for name, wrapper in WRAPPERS.items():
        if wrapper.script or name == "env":
            yield _running(name, pattern=_ATTACHED.format("[cs]"))


def _second_readings() -> Iterator[Need]:
    """Text that a shell reads again, which brings its quoted expansions to life."""
    rereaders = (name for name, wrapper in WRAPPERS.items() if wrapper.runs_text)
    yield from (_running(name, {QUOTED_EXPANSION}) for name in (*SHELLS, *EVALUATORS, *rereaders))
    yield Need([_GIT, {QUOTED_EXPANSION}, _GIT_RUNS_TEXT])
    yield Need([_GIT, {QUOTED_EXPANSION}], ("--(?:ex|rece|upl)",))
    yield Need([_REDIRECTS, {QUOTED_EXPANSION}, {"chmod", "sh"}])
    yield from (Need([_REDIRECTS, {QUOTED_EXPANSION}], (runs_file,)) for runs_file in ("#!", _DOT_COMMAND))


def _running(name: str, *clauses: set[str], pattern: str = "") -> Need:
    """`name` stands as a program, and not as part of a file's name."""
    words = name.split()
    alone = rf"{words[0]}(?<![\w.-]{words[0]})(?![\w/-]|[.](?!exe))"
    return Need([*map(_clause, words), *clauses], (alone, pattern))


def _path_need(programs: set[str], path: str) -> Need:
    *folders, name = path.lower().lstrip("~").split("/")
    names, patterns = _clause(name), [*map(_longest_literal, folders), _longest_literal(name)]
    if any(folders):  # In a folder that it names, a glob, a listing or a removal reaches the file too.
        names |= {GLOB, "xargs", *REMOVERS}
        patterns[-1] += rf"|[*?[]|[@!+]\(|\b(?:xargs|{'|'.join(sorted(REMOVERS))})\b"
    if top := re.match(r"/([a-z0-9]+)/", path.lower()):
        patterns[1] += rf"(?<![a-z0-9]/{top[1]})(?!/null)"
    scripted = {
        word for name, language in LANGUAGES.items() if language.file_words for word in _versions(name)
    }
    return Need([programs | scripted, names, *map(_clause, reversed(folders))], tuple(filter(None, patterns)))


def _longest_literal(glob: str) -> str:
    literals: list[str] = re.findall(r"[a-z0-9._-]*", glob.partition("[")[0])
    return re.escape(max(literals, key=len))


def _option_pattern(pattern: str, grammars: list[Options]) -> str:
    """Finds any spelling of the option: in a cluster, abbreviated, or under another name."""
    spellings, _, value = pattern.partition("=")
    if value and "" not in (words := _argument_clause(value)):
        return "|".join(words)
    found = set()
    for grammar in grammars:
        names = {grammar.name(spelling) for spelling in spellings.split("|")}
        for spelling in names | {each for each, option in grammar.spellings.items() if option.name in names}:
            if len(spelling) == 2:
                found.add(r"(?<![a-z0-9-]-)[a-z0-9]*" + re.escape(spelling[1].lower()))
            elif grammar.name(spelling) in names:
                prefixes = (spelling[:end] for end in range(3, len(spelling) + 1))
                shortest = next(prefix for prefix in prefixes if grammar.name(prefix) in names)
                found.add(re.escape(shortest[1 + grammar.single_dash :].lower()))
    return f"-(?:{'|'.join(sorted(found))})"


def _clause(*patterns: str) -> set[str]:
    return {_key_word(glob) for pattern in patterns for glob in pattern.split("|")}


def _argument_clause(*patterns: str) -> set[str]:
    """A path may get its words from a tilde."""
    return {""} if any("/" in pattern for pattern in patterns) else _clause(*patterns)


def _key_word(pattern: str) -> str:
    """A word that any text which matches `pattern` has: its longest that no wildcard touches, or none."""
    if pattern in (OUTPUT, INPUT):
        return pattern
    runs = re.findall(r"[a-z0-9*?]+", re.sub(r"\[[^]]*\]", "?", pattern.lower()))
    return max((run for run in runs if run.isalnum()), key=len, default="")


def _versions(name: str) -> set[str]:
    return {name, *(name + digit for digit in string.digits)}
