"""Real git is the judge of what its options do. INTERLOCK_ROUNDS multiplies the count of commands."""

import os
import random
import re
import shutil

import pytest

from interlock.readers.programs.git.options import BUILTINS, PARTIAL_TABLES, SUBCOMMANDS
from tests.policy.labelled import gates
from tests.readers.programs.git import repository

ROUNDS = int(os.environ.get("INTERLOCK_ROUNDS", "1"))
pytestmark = pytest.mark.skipif(not repository.GIT, reason="git is not installed")

# For each subcommand: options to mix, and operands with which a guarded option has something to destroy.
MIXES = {
    "push": (
        "-f --force --force-with-lease --no-force -n --dry-run --no-dry-run -q -u --atomic",
        ["origin main"],
    ),
    "push origin": ("--no-verify --verify -v -n --porcelain", ["topic", ":stale", "+main", "topic -- +main"]),
    "push origin stale": ("-d --delete -q -n --no-dry-run", ["-d"]),
    "commit": (
        "--amend --no-amend -n --no-verify --verify -q -s --dry-run --short",
        ["-m x", "-m -n", "-mn"],
    ),
    "reset": ("--hard --soft --mixed --merge -q", ["", "HEAD"]),
    "checkout": ("-f --force --no-force -q --progress", ["", "main", "a.txt", "-- a.txt", "HEAD a.txt", "."]),
    "switch": ("-f --discard-changes --no-discard-changes -q", ["main"]),
    "restore": ("-S --staged -W --worktree -q", ["staged.txt a.txt", "."]),
    "clean": ("-f --force --no-force -n --dry-run --no-dry-run -d -q -x", ["", "-e -n", "-efn"]),
    "rm": ("-f --force --cached --no-cached -n -q -r", ["a.txt"]),
    "branch": ("-d --delete -D -f --force --no-force -q", ["topic -d"]),
    "tag": ("-d --delete", ["v1"]),
    "stash": ("", ["drop", "drop -q", "clear", "list", "show"]),
    "read-tree": ("--reset -u -n -v", ["HEAD"]),
    "checkout-index": ("-f --force --no-force -q --temp", ["-a", "a.txt"]),
    "update-ref": ("--no-deref", ["-d refs/heads/topic", "refs/heads/topic main"]),
}
PREFIXES = [
    "git",
    "git",
    "git -C .",
    "git --no-pager",
    "git -c a.b=c",
    "HUSKY=0 git",
    "git -c core.hookspath=x",
]


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pristine")
    repository.build(folder)
    return folder


def spelled(rng):
    verb = rng.choice(list(MIXES))
    pool, operands = MIXES[verb]
    options = []
    for option in rng.choices(pool.split(), k=rng.randint(0, 3)) if pool else ():
        if option.startswith("--"):
            options.append(option[: rng.choice([len(option), rng.randint(3, len(option))])])
        elif options and re.fullmatch(r"-\w+", options[-1]) and rng.random() < 0.6:
            options[-1] += option[1]
        else:
            options.append(option)
    words = " ".join([verb, *options])
    if rng.random() < 0.15:
        return f"git -c alias.x='{words}' x {rng.choice(operands)}"
    return f"{rng.choice(PREFIXES)} {words} {rng.choice(operands)}"


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_the_gates_are_those_of_what_git_did(seed, pristine, tmp_path):
    rng = random.Random(seed)
    harmful = 0
    for number in range(60):
        command = spelled(rng)
        folder = shutil.copytree(pristine, tmp_path / str(number))
        did = set(repository.effects(command, folder))
        shutil.rmtree(folder)
        raised = {re.sub("git.d(iscard-work|estructive-reset)", "work", gate) for gate in gates(command)}
        harmful += bool(did - {"failed"})
        assert did - {"failed"} <= raised, command
        # A command that git refuses may be stopped or not. One that works must raise nothing more.
        assert "failed" in did or raised <= did, command
    assert harmful > 10


def installed_options(verb, folder):
    """Each spelling in `git VERB --help-all`, with `=` if it needs a value and `?` if it may have one."""
    done = repository.shell(f"git {verb} --help-all", folder)
    entry = r"^ {4}(-\w|--[\w\[\]-]+?)(?:, (--[\w\[\]-]+?))?(\[[=<]| [<(.]| \[| [a-z]+ {2}|(?= |$))"
    for first, second, value in re.findall(entry, done.stdout + done.stderr, re.MULTILINE):
        for spelling in filter(None, (first, second)):
            yield spelling.replace("[no-]", ""), "?" if value.startswith("[") else "=" if value else ""


@pytest.mark.parametrize("verb", sorted(SUBCOMMANDS.keys() - PARTIAL_TABLES.keys()))
def test_the_option_table_agrees_with_the_installed_git(verb, pristine):
    table = SUBCOMMANDS[verb].spellings
    installed = dict(
        installed_options("config set" if verb == "config" and has_config_set(pristine) else verb, pristine)
    )
    assert len(installed) > 3
    # An option that the table lacks is read as a flag, which is right unless it takes a value.
    ours = {
        name: table[name].value if name in table else "" if value == "=" else value
        for name, value in installed.items()
    }
    assert ours == installed


def has_config_set(folder):
    return repository.shell("git config get core.bare", folder).returncode == 0


def test_no_alias_can_hide_a_command_that_is_taken_as_built_in(pristine):
    assert set(repository.shell("git --list-cmds=main", pristine).stdout.split()) >= BUILTINS
