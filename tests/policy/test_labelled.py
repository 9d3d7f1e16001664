import pytest

from interlock.model.evaluation import GitIntent, Verdict
from interlock.policy import matching
from interlock.policy.built_in import PACKS, option_tables, pack
from interlock.policy.examples import example_problems
from interlock.policy.loader import load_policy
from tests.policy.labelled import CASES, CWD, POLICY, classify, gates

ALL_PACKS = ["core", *PACKS]
EVERYTHING = load_policy("[packs]\ndotenv = true\ncommit-hygiene = true")


@pytest.mark.parametrize(("command", "expected"), CASES)
def test_a_command_raises_exactly_its_gates(command, expected):
    assert gates(command) == expected


@pytest.mark.parametrize("name", ALL_PACKS)
def test_each_rule_matches_its_examples(name):
    assert not list(example_problems(pack(name), [], option_tables([*map(pack, ALL_PACKS)])))


def test_every_suggested_command_passes():
    suggested = {
        each for name in ALL_PACKS for rule in pack(name).rules for each in rule.alternatives().values()
    }
    suggested |= {
        each.alternative for command, _ in CASES for each in classify(POLICY, command, CWD).findings
    }
    assert len(suggested) > 50
    assert {command: gates(command) for command in suggested if gates(command)} == {}


def test_the_opt_in_packs_pass_their_own_suggestions():
    for rule in (*pack("dotenv").rules, *pack("commit-hygiene").rules):
        assert not gates(rule.alternative, policy=EVERYTHING)
        assert gates(rule.matches[0], policy=EVERYTHING) >= {rule.gate}
        assert not gates(rule.matches[0])


@pytest.mark.parametrize(
    ("command", "intent"),
    [
        ("git reset --hard; git push origin :a +b; git commit -n --amend", GitIntent.FORCE_PUSH),
        ("git commit --amend; git push -d origin a", GitIntent.BRANCH_DELETE_REMOTE),
        ("git reset --hard; git rebase main", GitIntent.HISTORY_REWRITE),
        ("git commit -n; git reset --hard", GitIntent.DESTRUCTIVE_RESET),
        ("git clean -f", GitIntent.DESTRUCTIVE_RESET),
        ("git stash drop", GitIntent.DESTRUCTIVE_RESET),
        ("$cmd; git commit -n", GitIntent.NO_VERIFY),
        ("$GIT push -f", GitIntent.UNKNOWN),
        ("rm -rf /", GitIntent.ORDINARY),
        ("", GitIntent.ORDINARY),
    ],
)
def test_the_intent_is_the_worst_git_gate(command, intent):
    assert classify(POLICY, command).intent is intent


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("cd é && git push -f origin main", ["git push -f"]),
        ("git commit --amend -m 'a long message'; rm -r /a b", ["git commit --amend", "rm -r /a"]),
        ("sudo bash -c 'ls; git reset --hard'", ["git reset --hard"]),
        ("sh <<'EOF'\nls\ngit stash clear\nEOF", ["git stash clear"]),
        ("echo 'git clean -f' | sh", ["git clean -f"]),
        ("echo `git clean -f`", ["git clean -f"]),
        ('c="git clean -f"; eval "$c" x', ['"$c" x']),
        ("git push -f a; git push -f b", ["git push -f", "git push -f"]),
        ("for r in a b; do git push -f $r; done", ["git push -f"]),
        ("sh <<E\ngit clean -f '", ["git clean -f", "git clean -f '"]),
        ("ls\r\ngit push -f\r\n", ["git push -f"]),
    ],
)
def test_a_span_marks_the_words_at_fault(command, words):
    assert [command[slice(*each.span)] for each in classify(POLICY, command, CWD).findings] == words


@pytest.mark.parametrize(
    ("cwd", "command", "stopped"),
    [
        ("/home/dev", "rm -rf Documents", True),
        ("/", "rm -rf var", True),
        ("/etc/nginx", "rm -rf sites", True),
        ("/tmp/clone", "rm -rf .git", True),
        ("/tmp/clone", "rm -rf build ../other", False),
        ("/app/", "rm -rf /app/build", False),
        ("", "rm -rf build", False),
        ("", "rm -rf ../build", True),
        ("", "rm -rf ~/build", True),
        ("/Users/dev/app", "rm -rf ~/app/build", False),
        ("/home/dev/.ssh", "cat work", True),
    ],
)
def test_paths_are_judged_from_the_working_folder(cwd, command, stopped):
    assert bool(gates(command, cwd)) == stopped


def test_a_rule_that_fails_stops_the_command(monkeypatch):
    monkeypatch.setattr(matching.RuleMatcher, "causes", lambda *_: {}["a secret"])
    result = classify(POLICY, "git checkout main")
    assert result.verdict is Verdict.NEEDS_APPROVAL
    assert [(each.gate, each.reason) for each in result.findings] == [
        ("shell.unreadable", "reading it failed with KeyError")
    ]


@pytest.mark.parametrize(
    ("command", "target"),
    [
        ("cut -f1 list | xargs rm -rf", "something that the command does not show"),
        ("rm -rf $X/*", "`$X/*` (whose value is not known)"),
        ("rm -rf /srv", "`/srv`"),
    ],
)
def test_a_reason_names_the_target_as_far_as_it_is_known(command, target):
    [finding] = classify(POLICY, command, CWD).findings
    assert finding.reason.startswith(f"it deletes all of {target};")
