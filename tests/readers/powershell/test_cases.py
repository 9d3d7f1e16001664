from pathlib import Path

import pytest

from interlock.model.facts import FileText, Text
from interlock.model.requests import Command, Dialect, Request
from interlock.policy.evaluate import evaluate
from interlock.policy.loader import load_policy
from interlock.present.masking import MASK, masked_call

POLICY = load_policy()
PROJECT = r"C:\Users\dev\shop"


def cases():
    for line in (Path(__file__).parent / "cases.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith(("[powershell ", "[cmd ", "[bash ")):
            dialect, gate = line.strip("[]").split()
        elif line and not line.startswith("# "):
            yield dialect, gate, line.replace("⏎", "\n")


def request(text, dialect=Dialect.POWERSHELL, cwd=PROJECT):
    return Request(Command(text, Dialect(dialect)), cwd)


def gates(text):
    return {finding.gate for finding in evaluate(POLICY, request(text)).findings}


@pytest.mark.parametrize(("dialect", "gate", "text"), list(cases()))
def test_a_command_raises_its_gate(dialect, gate, text):
    findings = evaluate(POLICY, request(text, dialect)).findings
    raised = {finding.gate for finding in findings}
    if gate == "pass":
        assert findings == ()
    else:
        assert gate in raised
        assert gate == "shell.unreadable" or "shell.unreadable" not in raised


def test_a_finding_points_at_its_words():
    text = "Write-Host 'é'; if ($a) { Remove-Item -Recurse C:\\Data }"
    (finding,) = evaluate(POLICY, request(text)).findings
    assert text[slice(*finding.span)] == "Remove-Item -Recurse C:\\Data"


def test_a_value_past_the_limit_on_choices_is_unknown():
    branches = "".join(f"if ($a{n}) {{ $d = 'dist{n}' }}; " for n in range(40))
    assert gates(f"$d = 'dist'; {branches} if ($z) {{ $d = 'C:\\' }}; rm -r $d") == {"fs.recursive-delete"}


def test_a_long_script_with_many_branches_passes():
    assert gates('if ($v) { $flags = "$flags -v" }\ncd web; rm -r dist; cd ..\n' * 200) == set()


def test_text_that_nests_too_deep_is_unreadable():
    assert gates("(" * 500 + "rm -r C:\\" + ")" * 500) == {"shell.unreadable"}


def test_a_script_in_the_project_is_read_with_its_arguments():
    script = "param($Where)\r\nWrite-Host start\r\nRemove-Item $Where -Recurse\r\n"
    facts = {FileText("/home/dev/shop/clean.ps1"): Text(script)}
    (finding,) = evaluate(POLICY, request("./clean.ps1 -Where /srv", cwd="/home/dev/shop"), facts).findings
    assert (finding.script.line, finding.script.text) == (3, "Remove-Item $Where -Recurse")


@pytest.mark.parametrize(
    ("dialect", "template"),
    [
        ("powershell", "$env:PGPASSWORD = '{}'; dropdb shop"),
        ("powershell", "$p = ConvertTo-SecureString '{}' -AsPlainText; git push -f"),
        ("powershell", "Invoke-Sqlcmd -Password '{}' -Query 'drop table t'"),
        ("cmd", 'set "DB_PASSWORD={}" && git push -f'),
    ],
)
def test_a_secret_is_masked(dialect, template):
    asked = request(template.format("two words"), dialect)
    assert masked_call(asked, evaluate(POLICY, asked)).text == template.format(MASK)


def test_a_carriage_return_ends_a_command():
    assert gates("echo a\rrm -r C:\\Data") == {"fs.recursive-delete"}
