"""The option tables, held to the programs' own help, and the readings of options that they lack."""

import os
import re
import shutil
import subprocess

import pytest

from interlock.model.text import arg
from interlock.policy.built_in import all_packs, option_tables
from interlock.policy.loader import load_policy
from interlock.readers.programs.options import MAX_UNKNOWN_OPTIONS, Options
from interlock.readers.programs.wrappers import WRAPPERS
from tests.policy.labelled import gates

TABLES = option_tables(all_packs().values())
HELP_LINE = re.compile(
    r"^ {0,8}(?:(-\w),? +)?(--\w[\w-]*)(?:, (-\w)\b)?(\[=|=| (?=[<\[A-Z]|[a-z][\w-]*  )|)", re.MULTILINE
)
NAMES_ITS_TARGET_LAST = ["cp", "mv", "ln", "install", "rsync"]
"""One missing option that takes a value would make these tables name the wrong file."""
WITH_RULES_OR_FILES = (
    "rm shred truncate tee sort uniq head tail cut sed grep diff tar gzip xz patch chmod chown curl wget"
    " pkill psql pg_restore pg_dump"
).split()
WRAPPING = ["env", "timeout", "nice", "stdbuf", "flock", "script", "unshare", "docker run", "docker exec"]


def documented(command):
    """Each spelling in a program's help, and whether it needs a value."""
    program = command.split()[0]
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    argv = [*command.split(), "--help", *(["all"] if program == "curl" else [])]
    printed = subprocess.run(argv, capture_output=True, text=True, env={**os.environ, "LC_ALL": "C"})
    options = {}
    for before, long, after, value in HELP_LINE.findall(printed.stdout):
        options |= dict.fromkeys(filter(None, (before, long, after)), value in ("=", " "))
    assert options
    return options


def disagreements(command, table):
    return {
        spelling
        for spelling, needs_value in documented(command).items()
        if spelling in table.spellings and (table.spellings[spelling].value == "=") != needs_value
    }


@pytest.mark.parametrize("program", NAMES_ITS_TARGET_LAST + WITH_RULES_OR_FILES)
def test_a_table_agrees_with_the_help_on_which_options_take_a_value(program):
    assert disagreements(program, TABLES[program]) == set()


@pytest.mark.parametrize("name", WRAPPING)
def test_a_wrappers_table_agrees_with_its_help(name):
    assert disagreements(name, WRAPPERS[name].options) == set()


@pytest.mark.parametrize("program", NAMES_ITS_TARGET_LAST)
def test_a_copiers_table_has_every_option_that_takes_a_value(program):
    needed = {spelling for spelling, needs_value in documented(program).items() if needs_value}
    assert needed - TABLES[program].spellings.keys() == set()


def test_no_option_of_docker_run_hides_its_command():
    options = documented("docker run")
    del options["--help"], options["--entrypoint"]
    for spelling, needs_value in options.items():
        command = f"docker run {spelling} {'x' if needs_value else ''} postgres dropdb -h db shop"
        assert gates(command) == {"db.drop"}, command


def words(text):
    return [arg(word, (at, at + 1)) for at, word in enumerate(text.split())]


def test_every_reading_of_three_unknown_options_is_given():
    readings = Options().parse(words("--a 1 --b 2 --c 3")).readings()
    assert sorted("".join(each.operands) for each in readings) == ["", "1", "12", "123", "13", "2", "23", "3"]


@pytest.mark.parametrize("count", [1, 5, MAX_UNKNOWN_OPTIONS - 2])
def test_unknown_options_hide_neither_a_subcommand_nor_a_wrapped_program(count):
    valued = " ".join(f"--made-up-{number} x" for number in range(count))
    assert gates(f"aws {valued} --flag ec2 --flag terminate-instances") == {"infra.cloud-delete"}
    assert gates(f"uv run {valued} --flag git push -f") == {"git.force-push"}
    assert gates(f"aws {valued} --flag ec2 describe-instances") == set()


def test_more_unknown_options_than_the_limit_are_unreadable():
    assert gates("sudo " + "--made-up x " * (MAX_UNKNOWN_OPTIONS + 1) + "dropdb shop") == {"shell.unreadable"}


def test_a_users_table_keeps_its_meaning_beside_a_built_in_one():
    policy = load_policy("""
        [gates]
        "deploy.live" = { tier = "hard", default = "ask before a live deploy" }
        [programs]
        fly = { options = "c|config=" }
        [[rules]]
        gate = "deploy.live"
        program = "fly"
        subcommand = "deploy"
        options = ["--config=live*"]
        reason = "it deploys to the live site"
        alternative = "fly deploy"
        matches = ["fly deploy -c live.toml", "fly deploy --config live.toml"]
        ignores = ["fly deploy -c test.toml"]
    """)
    assert gates("fly deploy -c live.toml", policy=policy) == {"deploy.live"}
    assert gates("fly pg connect -c 'drop table t'", policy=policy) == {"db.drop"}
