from interlock.model.effects import ScriptLine
from interlock.model.evaluation import Evaluation
from interlock.model.findings import Finding
from interlock.model.gates import Tier
from interlock.model.requests import Command, Request, ToolCall
from interlock.policy.evaluate import evaluate
from interlock.policy.loader import load_policy
from interlock.present.masking import MASK
from interlock.present.questions import question_about

POLICY = load_policy()
SETTINGS = "/home/dev/shop/.claude/settings.json"


def ask(tool, **arguments):
    request = Request(ToolCall(tool, arguments), "/home/dev/shop")
    return question_about(request, evaluate(POLICY, request), "", POLICY.gates)


def test_a_secret_reaches_no_part_of_a_question():
    secret = "tangerine"
    request = Request(Command(f"mysql -p{secret} shop"), description=f"log in with {secret}")
    script = ScriptLine("/a.sh", 1, "redis-cli -a cachepw flushall")
    finding = Finding("db.drop", Tier.HARD, (0, 5), f"uses {secret}", secret, script, act=f"mysql {secret}")
    evaluation = Evaluation((finding,), evidence=(f"{secret}.txt",))
    shown = repr(question_about(request, evaluation, f"{secret} is right", POLICY.gates))
    assert secret not in shown
    assert f"redis-cli -a {MASK} flushall" in shown


def test_an_edit_is_a_diff_in_which_a_changed_secret_shows_as_a_change():
    question = ask("Edit", file_path=SETTINGS, old_string="a\nTOKEN=old\nb", new_string="a\nTOKEN=new\nb")
    assert question.command == f"Edit {SETTINGS}"
    assert question.arguments == (("file_path", SETTINGS),)
    assert question.diff.split("\n") == [" a", f"-TOKEN={MASK}", f"+TOKEN={MASK}", " b"]


def test_large_content_is_cut_and_says_so():
    question = ask("Write", file_path=SETTINGS, content="a line\n" * 1_000_000)
    assert len(question.diff) < 20_000
    assert "not shown" in question.diff.rpartition("\n")[2]
    assert "4,984,000 more characters" in ask("Write", file_path=SETTINGS, content="x" * 5_000_000).diff


def test_arguments_are_masked_by_name_and_by_shape():
    question = ask(
        "mcp__db__query",
        sql="DROP TABLE users",
        limit=5.0,
        login={"user": "app", "password": "two words"},
        url="postgres://app:tiger@db/shop",
        env=[{"name": "API_TOKEN", "value": "plain"}],
    )
    assert dict(question.arguments) == {
        "sql": "DROP TABLE users",
        "limit": "5",
        "login": f'{{"user": "app", "password": "{MASK}"}}',
        "url": f"postgres://app:{MASK}@db/shop",
        "env": f'[{{"name": "API_TOKEN", "value": "{MASK}"}}]',
    }
    assert question.command.startswith("mcp__db__query sql: DROP TABLE users, limit: 5")


def test_a_carried_command_is_shown_as_a_command():
    question = ask("mcp__shell__run", command="PGPASSWORD='a b' git push -f", timeout=5)
    assert question.command[slice(*question.findings[0].span)] == "git push -f"
    assert question.command.startswith(f"PGPASSWORD='{MASK}' ")
    assert question.arguments == (("timeout", "5"),)
