"""What JavaScript, Ruby, Perl, PHP, AppleScript and awk run, and which files they touch."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from interlock.model.text import UNKNOWN
from interlock.readers.programs.formats import awk_prints
from interlock.readers.programs.inline.acts import (
    Code,
    CodeAct,
    FileVerb,
    Runs,
    Touches,
    Value,
    combinations,
    environments,
    verb_of_mode,
    words_of,
)
from interlock.readers.programs.inline.awk_outputs import awk_outputs
from interlock.readers.programs.inline.file_functions import JAVASCRIPT_FILES, OPENERS, REDIRECTS, RUBY_FILES
from interlock.readers.programs.inline.token_values import TokenValues
from interlock.readers.programs.inline.tokens import HASH_COMMENTS, SLASH_COMMENTS, Tokens, is_name, is_string

_JAVASCRIPT_RUNNERS = (
    *("exec", "execSync", "execFile", "execFileSync", "spawn", "spawnSync"),
    *("execa", "execaSync", "execaCommand", "execaCommandSync", "Command", "$"),
)
_STARTS_PROCESSES = ("child_process", "execa", "shelljs", "Bun.spawn", "Deno.Command", "$`")
"""Without one of these, a function such as `exec` is something else."""
_RUBY_RUNNERS = (
    *(
        "system",
        "exec",
        "shell_exec",
        "passthru",
        "proc_open",
        "spawn",
        "popen",
        "popen2",
        "popen2e",
        "popen3",
    ),
    *("capture2", "capture2e", "capture3", '"-|"', "'-|'"),
)
_KEEPS_CONTENT = (FileVerb.READ, FileVerb.APPEND)
_PERL_OUTPUT = re.compile(r"(?P<mode>>>?+)(?::[\w-]++(?:\([\w-]++\))?)* *(?P<path>[^&]++)")

JAVASCRIPT_WORDS = (*_STARTS_PROCESSES, "fs", "rimraf", "Deno.", "Bun.write", "fetch")
RUBY_WORDS = (
    *("system", "exec", "spawn", "passthru", "`", "qx", "%x", "Open3", "-|"),
    *("File", "IO.", "file", "open", "unlink", "rename", "rmtree", "remove_", "copy", "truncate"),
)


def javascript_acts(code: Code) -> Iterator[CodeAct]:
    script = _Script(Tokens(SLASH_COMMENTS, code.text), code, joiner="+")
    starts_processes = any(word in code.text for word in _STARTS_PROCESSES)
    yield from script.acts(_JAVASCRIPT_RUNNERS if starts_processes else (), JAVASCRIPT_FILES)
    if not code.is_on_disk:
        yield from script.web_requests()


def ruby_acts(code: Code, joiner: str = "+") -> Iterator[CodeAct]:
    script = _Script(Tokens(HASH_COMMENTS, code.text), code, joiner)
    if code.is_on_disk:
        # Heredocs and regular expressions pass for code here, so a whole file is only cause to save.
        acts = script.acts((), RUBY_FILES)
        changes = (act for act in acts if isinstance(act, Touches) and act.verb not in _KEEPS_CONTENT)
        yield from (Touches(FileVerb.OVERWRITE, (UNKNOWN,), act.line) for act in islice(changes, 1))
        return
    yield from script.acts(_RUBY_RUNNERS, RUBY_FILES)
    if not re.match(r"\s*s\W", code.text):  # In a Perl substitution, a backtick is text.
        yield from script.backticks()


def perl_acts(code: Code) -> Iterator[CodeAct]:
    return ruby_acts(code, joiner=".")


def applescript_acts(code: Code) -> Iterator[CodeAct]:
    """`do shell script "..."`, and Terminal's `do script "..."`."""
    return _Script(Tokens(HASH_COMMENTS, code.text), code, joiner="&").acts(["script"], {})


def awk_acts(code: Code) -> Iterator[CodeAct]:
    tokens = Tokens(HASH_COMMENTS, code.text)
    yield from _Script(tokens, code, joiner="+").acts(["system"], {})
    yield from (Runs(line, 1) for line, reader in awk_prints(code.text) if reader in ("sh", "bash"))
    yield from awk_outputs(tokens)


class _Script:
    def __init__(self, tokens: Tokens, code: Code, joiner: str) -> None:
        self._tokens = tokens
        self._budget = code.budget
        self._values = TokenValues(tokens, code, joiner)

    def acts(self, runners: Iterable[str], file_functions: Mapping[str, FileVerb]) -> Iterator[CodeAct]:
        tokens = self._tokens
        names = self._with_aliases(set(runners))
        file_functions = self._with_other_names(file_functions)
        patterns = self._regex_names() if names else set()
        settings = self._settings() if names else {}
        folders = [""]
        known = {name.rpartition(".")[2] for name in (*file_functions, *OPENERS, "chdir")} | names
        for at, token in enumerate(tokens.texts):
            if token not in known or tokens[at - 1] == "function":
                continue
            owner = tokens[at - 2] if tokens[at - 1] == "." else ""
            function = f"{owner}.{token}"
            if token in names and not (owner in patterns or owner.startswith("/")):
                yield from self._runs(at, folders, settings)
            elif token == "chdir" and tokens[at + 1] == "(":
                folders = self._values.texts(at + 2)
            elif verb := file_functions.get(function) or file_functions.get(token):
                yield from self._touches(verb, at, folders)
            elif token == "open" and not owner and file_functions:
                yield from self._perl_open(at, folders)
            elif file_functions and (function in OPENERS or token in OPENERS):
                places = self._values.argument_places(at)
                for mode in self._values.texts(places[1]) if places[1:] else ["r"]:
                    yield from self._touches(verb_of_mode(mode), at, folders)

    def web_requests(self) -> Iterator[Runs]:
        """Each `fetch` that names its method, as the `curl` that would send the same."""
        for at, token in enumerate(self._tokens.texts):
            places = self._values.argument_places(at) if token == "fetch" else []
            if (method := self._option(places, "method")) is not None:
                choices = [self._values.texts(method), self._values.texts(places[0])]
                for words in combinations(choices, self._budget):
                    yield Runs(("curl", "-X", *words), self._tokens.lines[at])

    def backticks(self) -> Iterator[Runs]:
        for at, token in enumerate(self._tokens.texts):
            if token.startswith("`") and token.endswith("`"):
                yield from (Runs(text, self._tokens.lines[at]) for text in self._values.literal(at))

    def _runs(self, name: int, folders: list[str], settings: Mapping[str, list[str]]) -> Iterator[Runs]:
        places = self._values.argument_places(name)
        if not places:
            return
        if (given := self._option(places, "cwd")) is not None:
            folders = self._values.texts(given)
        for value in self._values.lists(places):
            for env in environments(settings, self._budget):
                line = self._tokens.lines[name]
                yield from (Runs(_as_command(words_of(value)), line, folder, env) for folder in folders)

    def _touches(self, verb: FileVerb, name: int, folders: list[str]) -> Iterator[Touches]:
        places = self._values.argument_places(name)
        is_passed_on = self._tokens[name + 1] == ")" and self._tokens[name - 1] in (".", "(")
        if is_passed_on:  # As in `forEach(fs.unlink)`.
            yield Touches(verb, (UNKNOWN,) * verb.path_count, self._tokens.lines[name])
        if len(places) < verb.path_count:
            return
        recursive = self._option(places, "recursive")
        if verb is FileVerb.DELETE and recursive is not None and self._tokens[recursive] != "false":
            verb = FileVerb.DELETE_TREE
        choices = [
            [word for value in self._values.of(at) for word in words_of(value)]
            for at in places[: verb.path_count]
        ]
        for paths in combinations(choices, self._budget):
            yield from (Touches(verb, paths, self._tokens.lines[name], folder) for folder in folders)

    def _perl_open(self, name: int, folders: list[str]) -> Iterator[Touches]:
        """`open(F, ">a")` and `open(my $f, ">", "a")` give the mode before the path."""
        choices = [self._values.texts(at) for at in self._values.argument_places(name)[1:3]]
        for texts in combinations(choices, self._budget):
            if found := _PERL_OUTPUT.fullmatch("".join(texts)):
                verb = REDIRECTS[found["mode"]]
                yield from (
                    Touches(verb, (found["path"],), self._tokens.lines[name], each) for each in folders
                )

    def _option(self, arguments: list[int], key: str) -> int | None:
        """Where the value of `key` stands in an object among a call's arguments."""
        places = (self._tokens.field(at, key) for at in arguments)
        return next((at for at in places if at is not None), None)

    def _with_aliases(self, runners: set[str]) -> set[str]:
        """`{exec: sh}`, `exec as sh` and `sh = promisify(exec)` give a function another name."""
        tokens = self._tokens
        assigned = ""
        promisified_until = 0
        for at, token in enumerate(tokens.texts if runners else ()):
            if token == "=":
                assigned = tokens[at - 1]
            elif token == "promisify":
                promisified_until = tokens.after(at + 1)
            elif token in runners and at < promisified_until:
                runners.add(assigned)
            elif token in runners and tokens[at + 1] in (":", "as") and tokens[at + 3] in (",", "}"):
                runners.add(tokens[at + 2])
        return runners

    def _with_other_names(self, functions: Mapping[str, FileVerb]) -> dict[str, FileVerb]:
        """`{writeFile: save}` and `writeFile as save` give a function another name."""
        tokens = self._tokens
        renamed = {
            tokens[at + 2]: functions[token]
            for at, token in enumerate(tokens.texts)
            if token in functions and tokens[at + 1] in (":", "as") and tokens[at + 3] in (",", "}")
        }
        return {**renamed, **functions}

    def _regex_names(self) -> set[str]:
        """The variables that hold a regular expression, whose `exec` runs no command."""
        tokens = self._tokens
        return {
            tokens[at - 1]
            for at, token in enumerate(tokens.texts)
            if token == "=" and (tokens[at + 1].startswith("/") or tokens[at + 2] == "RegExp")
        }

    def _settings(self) -> dict[str, list[str]]:
        """The variables that the code may set for a child, by `env.NAME = ...` or `env: {NAME: ...}`."""
        tokens = self._tokens
        places: list[tuple[str, int]] = []
        for at, token in enumerate(tokens.texts):
            if not token.lower().endswith("env"):
                continue
            if tokens[at + 1] == "." and tokens[at + 3] == "=":
                places.append((tokens[at + 2], at + 4))
            elif tokens[at + 1] in (":", "=") and tokens[at + 2] == "{":
                keys = (key for key in tokens.parts(at + 2) if tokens[key + 1] == ":")
                places += ((tokens[key].strip("'\""), key + 2) for key in keys)
        settings: dict[str, list[str]] = defaultdict(list)
        for name, at in places:
            is_number = not (is_string(tokens[at]) or is_name(tokens[at]))
            settings[name] += [tokens[at]] if is_number else self._values.texts(at)
        return settings


def _as_command(words: tuple[str, ...]) -> Value:
    """One string is a command line. After a whole line, what is unknown is a callback or options."""
    if len(words) == 1 or (words and " " in words[0] and set(words[1:]) == {UNKNOWN}):
        return words[0]
    return words
