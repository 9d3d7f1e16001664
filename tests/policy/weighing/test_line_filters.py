"""What is made of a filter, beside what the real program prints."""

import shlex
import subprocess

import pytest

from interlock.model.effects import Run, Step
from interlock.model.text import arg
from interlock.policy.weighing.line_filters import Lines, filtered

LISTING = Lines(
    ("* main", "  fix/a+b", "+ Maintenance", "  dev 12ab [origin/dev: gone] x", "  v1.2", "  v132", "a|b")
)

EXACT = r"""
grep -v '^\*'
grep -v '^*'
grep -v '\*'
grep '*'
grep -v 'main\|dev'
grep -v 'main|dev'
grep 'a|b'
grep 'a+b'
grep 'v1\+'
grep -vE '^\*|main|dev'
grep -Ev '(^\*|^\+|main$)'
egrep -v '^\s*(main|dev)$'
grep -iv MAIN
grep -w main
grep -x '  v1.2'
grep -F v1.2
grep -e fix -e dev
grep ': gone]'
grep '\[.*: gone\]'
grep '^[[:space:]]*v'
sed 's/^[* +]*//'
sed 's@ @@g'
sed -E 's|^ +||'
sed '/\*/d'
awk '{print $1}'
awk '/: gone]/ { print $1 }'
awk '!/main/{print $1}'
cut -c3-
cut -d/ -f2
cut -d ' ' -f 3-
tr -d ' *'
""".strip().splitlines()
SOME_OF_THE_LINES = r"""
head -2
tail -n +2
sort -r
grep -E 'a{2}'
grep -E '(a+)+b'
grep '\<main'
grep '[[:upper:]]'
""".strip().splitlines()
UNKNOWN_OUTPUT = r"""
grep -o main
grep -c main
grep main file
head file
sort -o file
uniq -c
sed s/main/dev/
sed -n p
awk '{print $2}'
tr a b
""".strip().splitlines()


def modelled(command):
    argv = [arg(word, (0, 0)) for word in shlex.split(command)]
    return filtered(Run(argv[0], argv, "/", Step()), LISTING)


def printed(command):
    done = subprocess.run(
        shlex.split(command), input="\n".join(LISTING.lines), capture_output=True, text=True
    )
    return tuple(done.stdout.splitlines())


@pytest.mark.parametrize("command", EXACT)
def test_a_simple_filter_is_followed_exactly(command):
    assert modelled(command) == Lines(printed(command))


@pytest.mark.parametrize("command", SOME_OF_THE_LINES)
def test_another_that_only_picks_lines_may_print_any(command):
    assert modelled(command) == Lines(LISTING.lines, is_exact=False)
    assert set(printed(command)) <= set(LISTING.lines)


@pytest.mark.parametrize("command", UNKNOWN_OUTPUT)
def test_what_the_rest_print_is_not_known(command):
    assert modelled(command) is None
