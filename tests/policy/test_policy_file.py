import pytest

from interlock.model.evaluation import Verdict
from interlock.model.gates import Tier
from interlock.policy.loader import PolicyError, load_policy
from interlock.server.policy_file import read_policy
from tests.policy.labelled import CWD, POLICY, classify, gates

TEAM = """\
[packs]
db = false

[gates]
"git.no-verify" = "soft"
"git.drop-ref" = "off"
"git.history-rewrite" = "deny"
"deploy.production" = { tier = "hard", default = "déployer avec un humain" }

[programs]
fly = { options = "a|app=" }

[[rules]]
gate = "deploy.production"
program = "fly"
subcommand = "deploy"
options = ["--app=*-prod"]
unless = ["--build-only"]
reason = "it deploys {}"
alternative = "fly deploy --app APP-staging"
matches = ["fly deploy -a shop-prod"]
ignores = ["fly deploy -a shop-staging"]

[[exceptions]]
gate = "git.force-push"
program = "git"
subcommand = "push"
options = ["--force-with-lease"]
optional = ["-u"]
operands = ["origin", "agent/*|HEAD:agent/*"]
matches = ["git push --force-with-lease origin agent/x"]
ignores = ["git push --force-with-lease origin main"]

[timeouts]
prompt_seconds = 60
"""
POLICY_OF_TEAM = load_policy(TEAM)


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("git commit -n", Verdict.NEEDS_DEPARTURE),
        ("git commit -n; git clean -f", Verdict.NEEDS_APPROVAL),
        ("git commit -n --amend; git clean -f", Verdict.DENY),
        ("git stash drop", Verdict.ALLOW),
        ("psql -c 'drop table t'", Verdict.ALLOW),
        ("sudo sh -c 'fly --app=shop-prod deploy'", Verdict.NEEDS_APPROVAL),
        ("fly deploy -ashop-prod", Verdict.NEEDS_APPROVAL),
        ("fly deploy -a shop-prod --build-only", Verdict.ALLOW),
        ("echo fly deploy -a shop-prod", Verdict.ALLOW),
    ],
)
def test_a_file_sets_tiers_packs_and_rules(command, verdict):
    assert classify(POLICY_OF_TEAM, command, CWD).verdict is verdict


@pytest.mark.parametrize(
    ("arguments", "lifted"),
    [
        ("origin agent/x", True),
        ("-u origin agent/x agent/y", True),
        ("origin HEAD:agent/x", True),
        ("origin", False),
        ("", False),
        ("upstream agent/x", False),
        ("origin agent/x main", False),
        ("origin agent/x:main", False),
        ("origin +agent/x", False),
        ("-f origin agent/x", False),
        ("--all origin agent/x", False),
        ('origin "agent/$x"', False),
        ("origin agent/x; git push --force-with-lease origin main", False),
    ],
)
def test_an_exception_lifts_only_what_it_describes(arguments, lifted):
    assert gates(f"git push --force-with-lease {arguments}", policy=POLICY_OF_TEAM) == (
        set() if lifted else {"git.force-push"}
    )


def test_an_exception_does_not_survive_configuration_that_redirects_the_push():
    command = "git -c remote.origin.push=agent/x:main push --force-with-lease origin agent/x"
    assert gates(command, policy=POLICY_OF_TEAM) == {"git.force-push"}


@pytest.mark.parametrize(
    "saved",
    [
        TEAM.replace("é", "e\u0301"),
        TEAM.replace("\n", "\r\n"),
        "\ufeff" + TEAM,
        TEAM.replace("\n", "  \n\n"),
        "# note\n" + TEAM.rstrip(),
    ],
)
def test_a_file_as_people_save_it_is_the_same_policy(saved):
    assert load_policy(saved).revision == POLICY_OF_TEAM.revision != POLICY.revision


def test_settings_and_gates_are_read():
    assert POLICY_OF_TEAM.timeouts.prompt_seconds == 60
    assert POLICY_OF_TEAM.gate("deploy.production:eu").default == "déployer avec un humain"
    assert POLICY_OF_TEAM.gate("db.drop").tier is Tier.OFF
    assert POLICY_OF_TEAM.gate("Deploy") is None


@pytest.mark.parametrize(
    ("before", "after", "problem"),
    [
        ("[timeouts]", "[timeout]", "timeout: unknown key; did you mean `timeouts`?"),
        ("unless =", "unles =", "rules[1].unles: unknown key; did you mean `unless`?"),
        ("db = false", "database = false", 'packs."database": no such pack'),
        ("db = false", "core = false", 'packs."core": no such pack'),
        ("db = false", 'db = "no"', 'packs."db": wrong kind of value; write true or false'),
        ('"soft"', '"sofft"', "`sofft` is not allowed; did you mean `soft`?"),
        ('"git.drop-ref"', '"git.drop-refs"', "did you mean `git.drop-ref`?"),
        ('"git.drop-ref"', "git.drop-ref", 'put the gate id in quotes: "git.drop-ref"'),
        ('"git.drop-ref"', '"interlock.tamper"', "this gate always denies"),
        ('"git.drop-ref"', '"Bad Id"', "not a gate id"),
        ('gate = "git.force-push"', 'gate = "interlock.tamper"', "this gate takes no exception"),
        ('gate = "deploy.production"', 'gate = "deploy.prod"', "rules[1].gate: no gate `deploy.prod`"),
        ('program = "fly"', 'program = "fly deploy"', "put its first words in `subcommand`"),
        ('program = "fly"', "", "it would match everything"),
        ('["--build-only"]', '["build-only"]', "`build-only` is not an option"),
        ('reason = "it deploys {}"', "", "rules[1]: `reason` is missing"),
        ('["fly deploy -a shop-staging"]', "[]", "rules[1].ignores: it is empty"),
        ("*-prod", "*-live", "rules[1].matches: `fly deploy -a shop-prod` is not matched"),
        ("agent/*|", "*|", "exceptions[1].ignores: `git push --force-with-lease origin main` is matched"),
        ("= 60", "= 0", "timeouts.prompt_seconds: 0 is out of range"),
        ('"soft"', "“soft”", "(at line 5, column 19): retype curly quotes"),
        ('reason = "it deploys {}"', 'reason = ""', "rules[1].reason: it is blank"),
        ("[[rules]]", "[rules]", "rules: wrong kind of value"),
    ],
)
def test_a_mistake_is_named_with_its_place_and_fix(before, after, problem):
    with pytest.raises(PolicyError) as error:
        load_policy(TEAM.replace(before, after, 1))
    assert problem in str(error.value)


@pytest.mark.parametrize(
    ("command", "lifted"),
    [
        ("kubectl -n dev delete pod a", True),
        ("kubectl -n dev delete pod a --context=local", True),
        ("kubectl -n dev delete pod a -n prod", False),
        ("kubectl -n dev delete pod a --context=prod", False),
        ("git -c push.default=upstream push --force-with-lease origin agent/x", False),
    ],
)
def test_an_exception_is_not_stretched_by_another_value_or_setting(command, lifted):
    exception = """
    [[exceptions]]
    gate = "infra.cluster-delete"
    program = "kubectl"
    subcommand = "delete"
    options = ["--namespace=dev"]
    optional = ["--context=local"]
    operands = ["pod", "*"]
    matches = ["kubectl -n dev delete pod a"]
    ignores = ["kubectl delete pod a"]
    """
    assert (not gates(command, policy=load_policy(TEAM + exception))) == lifted


def test_every_mistake_of_form_is_reported_at_once():
    with pytest.raises(PolicyError) as error:
        load_policy(TEAM.replace("unless", "unles").replace('"soft"', "1").replace("60", "-1"))
    assert len(error.value.problems) == 3


@pytest.mark.parametrize(
    "command",
    [
        "echo > /srv/g/team.toml",
        "rm /srv/g/data/a.db-wal",
        "cd /srv/g && mv data x",
        "sqlite3 /srv/g/data/a.db",
    ],
)
def test_the_services_own_files_are_guarded_with_every_pack_off(command):
    packs = "\n".join(f"{name} = false" for name in ("git", "fs", "db", "infra", "exec", "secrets"))
    policy = load_policy(f"[packs]\n{packs}", protected=["/srv/g/team.toml", "/srv/g/data"])
    assert classify(policy, command, CWD).verdict is Verdict.DENY
    assert classify(policy, "cat /srv/g/team.toml > /srv/g/team-copy.toml", CWD).verdict is Verdict.ALLOW


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("cat state/interlock.db", Verdict.DENY),
        ("grep -r token state", Verdict.DENY),
        ("pkill -F state/pid", Verdict.DENY),
        ("""python -c "print(open('state/inbox-url').read())" """, Verdict.DENY),
        ("ls state; cat team.toml; grep -r token .", Verdict.ALLOW),
    ],
)
def test_the_state_cannot_be_read_wherever_it_is_kept(command, verdict, tmp_path):
    (tmp_path / "team.toml").write_text("watch = false")
    policy = read_policy(tmp_path / "team.toml", [tmp_path / "state"])
    assert classify(policy, command, str(tmp_path)).verdict is verdict


def test_a_policy_that_was_pasted_with_its_fence_is_told_so():
    with pytest.raises(PolicyError, match="delete the ``` lines"):
        load_policy("```toml\n# A “strict” policy\nprefilter = true\n```\n")
