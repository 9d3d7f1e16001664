"""Working out the words that git itself prints for a later run, as in `git rebase $(git merge-base A B)`."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from interlock.model.effects import Run
from interlock.model.facts import GitListing, Text
from interlock.model.text import UNKNOWN, Arg, Unresolved, literal_arg
from interlock.policy.examination import Act
from interlock.policy.weighing import operands
from interlock.policy.weighing.line_filters import Lines, filtered
from interlock.policy.weighing.operands import has
from interlock.policy.weighing.progress import Progress, Revision, Tip, steps_back
from interlock.policy.weighing.sight import Sight
from interlock.readers.programs.git.listings import LINE_FILTERS, STEP_OUTPUT, is_listing, printer_offset
from interlock.readers.programs.git.pushes import BRANCHES
from interlock.readers.programs.git.reading import AFTER_SEPARATOR

Printed = Tip | Lines
"""One commit, wherever earlier steps have put it, or else text."""

_MOST_REPEATS = 32
_OPTIONS_WITH_NAMES = ("--source", "--onto", "-b", "-B", "--create", "--force-create", AFTER_SEPARATOR)
_NAME_OF_HEAD = (
    ["branch", "--show-current"],
    ["rev-parse", "--abbrev-ref", "HEAD"],
    ["symbolic-ref", "--short", "HEAD"],
)
_REMOTE_HEAD = re.compile(r"(?:refs/remotes/)?[\w.-]+/HEAD")
_PRINT_NAMES = ("--abbrev-ref", "--symbolic-full-name")
_UPSTREAM_NOTE = re.compile(r"\[([^]:\s]+)[^]]*\]")
"""What `git branch -vv` says of a branch's upstream, such as `[origin/main: ahead 1]`."""


def uses_listing(run: Run) -> bool:
    values = (word for name in _OPTIONS_WITH_NAMES for word in run.options.get(name, ()))
    return any(STEP_OUTPUT.search(word) for word in (*run.operands, *values))


class Substitutions:
    """`before` gives the ways in which things may stand when the act at a position starts."""

    def __init__(self, acts: list[Act], sight: Sight, before: Callable[[int, Run], list[Progress]]) -> None:
        self._acts = acts
        self._sight = sight
        self._before = before
        self._printed: dict[int, Printed | None] = {}
        """By the position of the act."""

    @cached_property
    def _printers(self) -> dict[int, list[tuple[int, Run]]]:
        """The runs of git and of filters, each with its position, by where they start in the command."""
        printers: dict[int, list[tuple[int, Run]]] = {}
        for position, act in enumerate(self._acts):
            if act.run and (act.run.program == "git" or act.run.program in LINE_FILTERS):
                printers.setdefault(act.run.argv[0].span[0], []).append((position, act.run))
        return printers

    def filled(self, run: Run) -> Run:
        named = (name for name in _OPTIONS_WITH_NAMES if name in run.options)
        options = {name: self._words(run.options[name], run) for name in named}
        return replace(run, operands=self._words(run.operands, run), options={**run.options, **options})

    def _words(self, words: list[Arg], run: Run) -> list[Arg]:
        return [each for word in words for each in self._expanded(word, run)]

    def _expanded(self, word: Arg, run: Run) -> list[Arg]:
        outputs = list(STEP_OUTPUT.finditer(word))
        if len(outputs) != 1 or word.count(UNKNOWN) != 1:
            return [word]
        before, after = word[: outputs[0].start()], word[outputs[0].end() :]
        printed = self._printed_for(outputs[0], run)
        if isinstance(printed, Tip):
            count = steps_back(after)
            if before or count is None:
                return [word]
            return [Revision.at(printed.back(count), word.span)]
        if printed is None:
            return [word]
        names = [name for line in printed.lines for name in line.split()]
        if printed.is_exact and len(names) == 1:
            return [literal_arg(before + names[0] + after, word.span)]
        if before or after or not _takes_list(run, word, printed, names):
            return [word]
        # Where a whole line is one word, as with `xargs -I`, a file's name may hold spaces.
        names = names if operands.deletes_refs(run) else [*names, *printed.lines]
        return [literal_arg(name, word.span) for name in dict.fromkeys(names) if name != "*"]

    def _printed_for(self, output: re.Match[str], user: Run) -> Printed | None:
        """A loop runs the same words several times. What they print is known only if it never differs."""
        printers = self._printers.get(printer_offset(output), [])
        if len(printers) > _MOST_REPEATS:
            return None
        results = set()
        for position, run in printers:
            if run.step.number < user.step.number:
                if position not in self._printed:
                    self._printed[position] = self._work_out(position, run)
                printed = self._printed[position]
                is_for_another_folder = isinstance(printed, Tip) and run.cwd != user.cwd
                results.add(None if is_for_another_folder else printed)
        return results.pop() if len(results) == 1 else None

    def _work_out(self, position: int, run: Run) -> Printed | None:
        if run.program != "git":
            fed = STEP_OUTPUT.fullmatch((run.stdin or "").rstrip("\n"))
            given = self._printed_for(fed, run) if fed else None
            return filtered(run, given) if isinstance(given, Lines) else None
        if not is_listing(run.argv[1:]):
            return None
        if run.operands[0] == "ls-files" and any(act.files for act in self._acts[:position]):
            return None  # An earlier step may have deleted more.
        if self._sight.git_doubt(run):
            return None
        args = self._words(run.argv[1:], run)
        if UNKNOWN in "".join(args):
            return None
        first, *others = (self._listed(run, args, progress) for progress in self._before(position, run))
        return first if all(each == first for each in others) else None

    def _listed(self, run: Run, args: list[Arg], progress: Progress) -> Printed | None:
        """What a listing prints after one outcome of the steps before it."""
        verb, *words = (word for word in args if not word.startswith("-"))
        if progress.ref_doubt:
            return None
        if args in _NAME_OF_HEAD:
            branch = operands.current_branch(run, progress, self._sight.ask)
            return Lines((branch,)) if branch else None
        prints_name = verb == "symbolic-ref" or any(option in args for option in _PRINT_NAMES)
        if verb == "rev-parse" and not prints_name and len(words) == 1 and not re.search(r":|\.\.", words[0]):
            tip = progress.resolve(words[0])
            return tip if tip.revision else None
        if verb == "merge-base" and len(args) == len(["merge-base", *words]) == 3:
            return self._merge_base(run, progress.resolve(words[0]), progress.resolve(words[1]))
        if verb == "branch" and progress.has_changed_refs:
            return self._branches_by_then(run, args, progress)
        if verb == "ls-files":
            is_as_today = not (progress.has_run_git or progress.has_run_programs)
        else:
            is_as_today = not progress.has_changed_refs or (
                prints_name and all(map(_REMOTE_HEAD.fullmatch, words))
            )
        return self._ask(run, args) if is_as_today else None

    def _ask(self, run: Run, args: list[str] | list[Arg]) -> Lines | None:
        answer = self._sight.ask(GitListing(run.cwd, tuple(args)))
        return Lines(tuple((answer.text or "").splitlines())) if isinstance(answer, Text) else None

    def _merge_base(self, run: Run, first: Tip, second: Tip) -> Tip | None:
        """New commits on either side can only move the base forward."""
        if not (first.revision and second.revision):
            return None
        found = self._ask(run, ["merge-base", first.revision, second.revision])
        if not (found and found.lines):
            return None
        shares_new_commits = not set(first.new_commits).isdisjoint(second.new_commits)
        return Tip(found.lines[0], is_exact=first.is_exact and second.is_exact and not shares_new_commits)

    def _branches_by_then(self, run: Run, args: list[Arg], progress: Progress) -> Lines | None:
        """A listing of branches, after steps that have switched branch, committed or fetched."""
        if any(ref != progress.head for ref in progress.tips) or has(
            run, "--no-merged", "--contains", "--no-contains"
        ):
            return None
        asked: list[str] = list(args)
        if has(run, "--merged"):
            # More branches may be merged by then, but what they are merged into holds their commits.
            named = operands.value_of(run, "--merged") or "HEAD"
            base = progress.resolve(named).revision
            if not base:
                return None
            asked = [word for word in asked if word != named and not word.startswith("--merged")]
            asked.append(f"--merged={base}")
        found = self._ask(run, asked)
        if found is None:
            return None
        lines = found.lines
        if progress.previous_head and not has(run, "--format"):
            lines = tuple(_marked(line, progress.head.removeprefix(BRANCHES)) for line in lines)
        if progress.has_fetched and "-vv" in args:  # Any upstream may be gone by then.
            lines += tuple(_UPSTREAM_NOTE.sub(r"[\1: gone]", line, 1) for line in lines)
        return Lines(lines, is_exact=False)


def _marked(line: str, current_branch: str) -> str:
    """A line of `git branch`, with a star only if it shows `current_branch`."""
    mark = "*" if line[2:].partition(" ")[0] == current_branch else line[0].replace("*", " ")
    return mark + line[1:]


def _takes_list(run: Run, word: Arg, printed: Lines, names: list[str]) -> bool:
    """Whether to give the run all the names is to find all that it can lose."""
    if isinstance(word, Unresolved) and "*" in names:
        return False  # The shell makes the names of files out of the current branch's star.
    if operands.deletes_refs(run):
        return True
    is_path = run.operands[0] == "restore" or word in run.options.get(AFTER_SEPARATOR, ())
    return is_path and printed.is_exact and bool(names)
