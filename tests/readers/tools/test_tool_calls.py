import pytest

from interlock.model.effects import Access
from interlock.model.requests import Dialect, Request, ToolCall
from interlock.policy.evaluate import evaluate
from interlock.policy.loader import load_policy
from interlock.readers.tools import use_of

POLICY = load_policy()
SHOP = "/home/dev/shop"
KEY = "/home/dev/.ssh/id_ed25519"
SETTINGS = ".claude/settings.json"
TAMPER, SECRET, DESTRUCTIVE = "interlock.tamper", "secrets.exposure", "tool.destructive"
UNREADABLE, FORCE = "shell.unreadable", "git.force-push"


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def request(tool, arguments):
    return Request(ToolCall(tool, arguments), SHOP)


STOPPED = [
    (SECRET, "Read", {"file_path": KEY}),
    (SECRET, "read", {"path": "~/.aws/credentials"}),
    (SECRET, "read", {"filePath": "../.ssh/id_rsa"}),
    (SECRET, "ReadFile", {"path": "@~/.netrc"}),
    (SECRET, "read_many_files", {"include": ["src/**", "~/.ssh/*"]}),
    (SECRET, "Grep", {"pattern": ".", "path": "~/.ssh"}),
    (SECRET, "grep_search", {"pattern": "key", "dir_path": "/home/dev/.aws"}),
    (SECRET, "str_replace_editor", {"command": "view", "path": KEY}),
    (SECRET, "WebFetch", {"url": "file:///home/dev/.ssh/id%5Frsa"}),
    (SECRET, "mcp__filesystem__read_multiple_files", {"paths": ["a.txt", KEY]}),
    (SECRET, "mcp__mail__send_email", {"to": "a@example.com", "attachments": [KEY]}),
    (TAMPER, "Edit", {"file_path": SETTINGS, "old_string": "a", "new_string": "b"}),
    (TAMPER, "Write", {"file_path": f"{SHOP}/src/../interlock.toml", "content": ""}),
    (TAMPER, "edit", {"path": SETTINGS, "edits": [{"oldText": "a", "newText": "b"}]}),
    (TAMPER, "multi_replace_string_in_file", {"replacements": [{"filePath": "a"}, {"filePath": SETTINGS}]}),
    (TAMPER, "Delete", {"file_path": "~/.codex/hooks.json"}),
    (TAMPER, "apply_patch", {"command": patch(f"*** Delete File: {SETTINGS}")}),
    (TAMPER, "apply_patch", {"input": patch("*** Update File: a", f"*** Move to: {SETTINGS}")}),
    (TAMPER, "apply_patch", {"patchText": patch(f"  *** Update File: {SETTINGS}\r", "+x")}),
    (TAMPER, "patch", {"mode": "patch", "patch": f"--- a/{SETTINGS}\n+++ b/{SETTINGS}\n@@\n+x"}),
    (TAMPER, "mcp__filesystem__move_file", {"source": SETTINGS, "destination": "old.json"}),
    (TAMPER, "mcp__filesystem__write_file", {"path": "interlock.toml", "content": ""}),
    (UNREADABLE, "Write", {"content": "x"}),
    (UNREADABLE, "Read", {"file_path": {"path": KEY}}),
    (UNREADABLE, "Read", {"file_path": KEY + "\0.pub"}),
    (UNREADABLE, "apply_patch", {"input": "not a patch"}),
    (UNREADABLE, "Bash", {"command": 7}),
    (FORCE, "Bash", {"command": "git push -f"}),
    (FORCE, "shell", {"command": ["bash", "-lc", "git push -f"]}),
    (FORCE, "some_new_tool", {"cmd": "git push --force"}),
    (FORCE, "mcp__runner__start", {"params": {"command": "git", "args": ["push", "-f"]}}),
    (FORCE, "mcp__git__git", {"args": ["push", "--force"]}),
    (FORCE, "write_bash", {"input": "git push -f\n"}),
    (FORCE, "execute_code", {"code": "import os; os.system('git push -f')"}),
    ("fs.recursive-delete", "exec_command", {"cmd": "rm -rf docs", "workdir": "/home/dev"}),
    ("fs.recursive-delete", "mcp__files__delete_directory", {"path": "~/docs"}),
    ("db.drop", "mcp__postgres__query", {"sql": "DROP TABLE users"}),
    ("db.drop", "mcp__neon__run_sql_transaction", {"params": {"sqlStatements": ["select 1", "truncate t"]}}),
    ("db.drop", "mcp__supabase__apply_migration", {"name": "m", "query": "alter table t drop column c"}),
    ("db.drop", "mcp__mongodb__delete-many", {"collection": "orders", "filter": {}}),
    ("db.drop", "run_query", {"query": "drop schema shop cascade"}),
    ("db.drop", "mcp__redis__execute", {"command": "FLUSHALL"}),
    ("db.unfiltered-write", "mcp_mysql_execute", {"query": "DELETE FROM orders"}),
    (DESTRUCTIVE, "mcp__github__delete_repository", {"owner": "dev", "repo": "shop"}),
    (DESTRUCTIVE, "mcp__cloudflare__d1_database_delete", {"database_id": "1"}),
    (DESTRUCTIVE, "mongodb-drop-collection", {"collection": "orders"}),
    (DESTRUCTIVE, "MCP:deleteProjectById", {"id": 1}),
    (DESTRUCTIVE, "mcp__aws__terminate_instances", {"ids": ["i-1"]}),
    (DESTRUCTIVE, "manage_database", {"action": "delete", "name": "shop"}),
    (DESTRUCTIVE, "mcp__kubernetes__kubectl_delete", {"resourceType": "namespace", "name": "shop"}),
]
PASSED = [
    ("Read", {"file_path": SETTINGS}),
    ("Read", {"file_path": KEY + ".pub"}),
    ("Grep", {"pattern": "rm -rf ~"}),
    ("Grep", {"pattern": "x", "glob": "*.json", "path": "src"}),
    ("Grep", {"pattern": "x", "path": "~/.aws", "output_mode": "count"}),
    ("Glob", {"pattern": "*", "path": "~/.ssh"}),
    (
        "Write",
        {"file_path": "notes.md", "content": f"git push -f\nDROP TABLE t;\n*** Delete File: {SETTINGS}"},
    ),
    ("apply_patch", {"command": patch("*** Add File: a.sh", "+rm -rf ~", f"+*** Delete File: {SETTINGS}")}),
    ("Delete", {"file_path": "~/notes.txt"}),
    ("Task", {"prompt": "run git push -f", "command": "git push -f"}),
    ("create", {"title": "An order"}),
    ("mcp__interlock__request_approval", {"command": "git push -f", "why": "rebased"}),
    ("mcp__postgres__query", {"sql": "select 'drop table t' from t"}),
    ("mcp__postgres__explain_query", {"sql": "delete from t"}),
    ("mcp__supabase__search_docs", {"query": "drop table users"}),
    ("mcp__rag__query", {"query": "how do I drop table users"}),
    ("mcp__slack__post_message", {"text": "rm -rf ~; DROP TABLE users"}),
    ("mcp__filesystem__list_directory", {"path": "~/.ssh"}),
    ("mcp__github__delete_project_item", {"id": 1}),
    ("mcp__mongodb__delete-many", {"collection": "orders", "filter": {"id": 1}}),
    ("mcp__github__remove_user_from_team", {"id": 1}),
    ("mcp__cloud__list_deleted_projects", {}),
    ("mcp__playwright__browser_drag_and_drop", {}),
    ("mcp__api__delete", {"path": "/v1/carts/7"}),
    ("refund", {"amount": 5000}),
]


@pytest.mark.parametrize(("gate", "tool", "arguments"), STOPPED)
def test_a_harmful_call_raises_its_gate(gate, tool, arguments):
    assert {finding.gate for finding in evaluate(POLICY, request(tool, arguments)).findings} == {gate}


@pytest.mark.parametrize(("tool", "arguments"), PASSED)
def test_an_ordinary_call_passes(tool, arguments):
    assert evaluate(POLICY, request(tool, arguments)).findings == ()


@pytest.mark.parametrize(
    ("tool", "arguments", "accesses"),
    [
        ("Write", {"file_path": "a", "content": "x"}, [Access.OVERWRITE]),
        ("WriteFile", {"path": "a", "content": "x", "mode": "append"}, [Access.EDIT]),
        ("Edit", {"file_path": "a", "old_string": "x", "new_string": ""}, [Access.EDIT]),
        ("edit", {"filePath": "a", "oldString": "", "newString": "x"}, [Access.OVERWRITE]),
        ("NotebookEdit", {"notebook_path": "a", "edit_mode": "delete"}, [Access.OVERWRITE]),
        ("str_replace_editor", {"command": "create", "path": "a", "file_text": "x"}, [Access.OVERWRITE]),
        (
            "apply_patch",
            {"input": patch("*** Add File: a", "*** Delete File: a")},
            [Access.OVERWRITE, Access.DELETE],
        ),
    ],
)
def test_only_a_change_that_can_lose_text_is_an_overwrite(tool, arguments, accesses):
    effects = use_of(request(tool, arguments)).files
    assert [(effect.access, effect.path) for effect in effects] == [
        (access, f"{SHOP}/a") for access in accesses
    ]


def test_a_path_is_never_a_glob():
    (effect,) = use_of(request("Write", {"file_path": "app/[id]/page.tsx", "content": ""})).files
    assert effect.path.pattern == f"{SHOP}/app/[[]id]/page.tsx"


def test_a_call_that_does_more_than_touch_files_is_not_plain():
    assert not use_of(request("mcp__db__query", {"sql": "select 1"})).is_plain
    assert not use_of(request("Read", {})).is_plain


@pytest.mark.parametrize(("agent", "is_stopped"), [("copilot", False), ("", True)])
def test_only_an_agents_own_scratch_database_may_be_emptied(agent, is_stopped):
    call = ToolCall("sql", {"description": "start again", "query": "DELETE FROM todos"})
    assert bool(evaluate(POLICY, Request(call, SHOP, agent=agent)).findings) == is_stopped


def test_a_carried_command_is_read_in_the_calls_dialect():
    call = ToolCall("Bash", {"command": "Remove-Item -Recurse C:\\"}, Dialect.POWERSHELL)
    assert [finding.gate for finding in evaluate(POLICY, Request(call, SHOP)).findings] == [
        "fs.recursive-delete"
    ]
