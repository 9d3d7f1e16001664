"""Doing at the start what a policy's first calls would, so that a new server starts at its full speed."""

from collections.abc import Mapping

from interlock.model.gates import Gate
from interlock.model.requests import Command, Request
from interlock.policy.examiner import examine
from interlock.policy.prefilter import Prefilter
from interlock.policy.rule_set import RuleSet
from interlock.policy.rules import Rule

_COMMANDS = (
    'for name in $(find . -name "*.txt"); do if [ -f "$name" ]; then sed s/a/b/ "$name" | sort; fi; done',
    'python -c \'open("a")\'; node -e \'require("fs").unlinkSync("a")\'; awk \'{ system("ls") }\'',
    "psql -c 'DELETE FROM a'; mysql -e 'DROP TABLE a'; sqlite3 a 'DROP TABLE a'",
    "echo -n a | awk '{ printf \"%s\", $1 }' | xargs ls; name=$(git log --format=%h -1)",
    "timeout 1 git push --force; rm -rf ~",
    "if true; then",  # The second parser is asked only about text that the first rejects.
)
"""Reading these, which are never run, loads the parsers that are otherwise loaded on first use."""


def warm_up(rules: RuleSet, gates: Mapping[str, Gate], prefilter: Prefilter | None) -> None:
    rules.compile()
    for text in _COMMANDS:
        examine(rules, gates, Request(Command(text)), None)
    if prefilter:
        prefilter.compile([text for matcher in rules.matchers for text in _example_commands(matcher.rule)])


def _example_commands(rule: Rule) -> list[str]:
    return [example for example in (*rule.matches, *rule.ignores) if isinstance(example, str)]
