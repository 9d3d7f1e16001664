"""One command under each dialect, and under none."""

import pytest

from interlock.model.requests import Command, Dialect, Request
from interlock.policy.evaluate import evaluate
from tests.policy.labelled import CWD, POLICY
from tests.readers.shell.recording import predict


def is_stopped(command, dialect):
    return bool(evaluate(POLICY, Request(Command(command, dialect), CWD)).findings)


@pytest.mark.parametrize(
    "command",
    [
        "repeat 2 git reset --hard",
        "=git reset --hard",
        "rm -f ~/notes/**/*.txt",
        "d=out; rm -rf $PWD/$d:h",
        "dirs=(out ~/notes); rm -rf $dirs",
        "dirs=(~/notes out); rm -rf $dirs[1]",
        "flags=(origin --force); git push $flags",
        "flags='-v,--force'; git push ${(s:,:)flags}",
        "c='git reset --hard'; sh -c $c",
        "IFS=/; d=/etc; rm -rf $d",
        "echo --force | read flag; git push $flag",
        "print -r -- 'drop table users' | psql",
        "echo {} >! ~/.claude/settings.json",
        "emulate sh -c 'git reset --hard'",
        "{ true } always { git reset --hard }",
    ],
)
def test_what_only_zsh_would_do_is_stopped(command):
    assert is_stopped(command, Dialect.ZSH)
    assert is_stopped(command, None)
    assert is_stopped(f"zsh <<'END'\n{command}\nEND", Dialect.BASH)


@pytest.mark.parametrize(
    "command",
    [
        "c='git reset --hard'; $c",
        "dirs=(out ~/notes); rm -rf ${dirs[1]}",
        "c='git reset --hard'; $c; echo ${(U)c} ${!c*}",
    ],
)
def test_what_only_bash_would_do_is_stopped_unless_the_shell_is_zsh(command):
    assert is_stopped(command, Dialect.BASH)
    assert is_stopped(command, None)
    assert not is_stopped(command, Dialect.ZSH)


@pytest.mark.parametrize(
    "command",
    [
        "rm -f out/*.o(N)",
        "rm -rf (out|dist)",
        "for d (out dist) rm -rf $d",
        "c='git status'; ${=c}",
        "f=out/a/b.o; rm -rf ${f:h}",
        "if [[ -d out ]] { rm -rf out }",
        "eval 'rm -f out/*.o(N)'",
    ],
)
def test_harmless_zsh_passes(command):
    assert not is_stopped(command, Dialect.ZSH)
    assert not is_stopped(command, None)


def test_the_steps_of_the_two_readings_are_told_apart():
    runs = predict("v='a b'; x; y $v", dialect=None).runs
    assert [(run.program, run.step.reading) for run in runs] == [("x", 0), ("y", 0), ("x", 1), ("y", 1)]
