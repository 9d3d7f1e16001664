"""Random scripts are run by real PowerShell, with stand-ins that only record, and read by Interlock."""

import json
import os
import random
import shutil
import subprocess

import pytest

from interlock.model.effects import Run
from interlock.model.requests import Command, Dialect, Request
from interlock.readers.powershell.interpreter import CMDLETS
from interlock.readers.recording import recorded_effects

PWSH = shutil.which("pwsh")
pytestmark = pytest.mark.skipif(PWSH is None, reason="pwsh is not installed")
COUNT = 200 * int(os.environ.get("INTERLOCK_ROUNDS", "1"))

# The stand-in for Remove-Item has the real one's parameters, so that PowerShell binds them as it would.
HARNESS = r"""
$meta = [Management.Automation.CommandMetadata]::new((Get-Command Remove-Item))
$proxy = [Management.Automation.ProxyCommand]
$head = $proxy::GetCmdletBindingAttribute($meta) + 'param(' + $proxy::GetParamBlock($meta)
Set-Item function:Remove-Item ($head + @'
) process { if (-not $WhatIfPreference) { foreach ($each in @($Path) + @($LiteralPath)) { if ($each) {
    $full = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($each)
    [IO.File]::AppendAllText($env:RECORD, "rm|$(if ($Recurse) { '-rf' } else { '-f' })|--|$full`n")
} } } }
'@)
$root = $PWD.Path
foreach ($text in Get-Content scripts.json -Raw | ConvertFrom-Json) {
    Set-Location $root
    try { & ([scriptblock]::Create($text)) *> $null }
    catch { [IO.File]::AppendAllText($env:RECORD, "failed`n") }
    [IO.File]::AppendAllText($env:RECORD, "====`n")
}
"""
RECORDER = '#!/bin/sh\nIFS="|"\nprintf "record|%s\\n" "$*" >> "$RECORD"\n'

SETUP = "$a = 'one'; $b = \"two words\"; $list = 'x', 'y'; $t = @{ Key = 'k'; N = @('m', 'n') }; "
VALUES = [
    *("plain", "sub/deep", "a.txt", "'it''s'", '"q`"q"', "'x y'", '"$a"', "$a", "$b", "${a}z", "$a/z", "z$a"),
    *('"$a/$b"', '"$($t.Key)/z"', "$t.Key", "$t['Key']", "$t.N[1]", "$list", "$list[0]", "$list[-1]"),
    *("($a + 'z')", "('{0}-{1}' -f $a, 'z')", "(Join-Path $a z)", "($list -join '_')", "$a.ToUpper()"),
    *(
        "$b.Replace(' ', '_')",
        "a` b",
        "a'b c'd",
        'a"$a"',
        "@('p', 'q')",
        "$($a)",
        "p,q",
        "\u201csmart\u201d",
        "é#1",
    ),
    *('"$list"', "(Split-Path 'u/v' -Leaf)", '"$a$a"', "'$a'", '"`$a"', "$(if ($true) { 'c' })", "$A"),
]
PROGRAM_WORDS = [
    "--long=%H",
    "-x",
    "-n5",
    "--",
    "HEAD~1",
    "+a:b",
    "-k:v",
    "@list",
    "1.10",
    "a=b,c",
    "'a'b",
    "$null",
]
REMOVERS = ["Remove-Item", "ri", "del", "rd", "erase", "REMOVE-ITEM", "& 'Remove-Item'"]
SWITCHES = [
    "",
    "-Recurse",
    "-r",
    "-rec -fo",
    "-Recurse:$true",
    "-Recurse:$false",
    "-r -WhatIf",
    "-r -wh:$false",
]
SWITCHES += ["-ea 0", "\u2013Recurse", "-ErrorAction:Stop -r", "-Confirm:$false"]
CONTEXTS = [
    *("{}", "{}; record end", "if ($a) {{ {} }}", "foreach ($a in 'f', 'g') {{ {} }}", "& {{ {} }}"),
    *(
        "function f {{ {} }}; f",
        "function f($a) {{ {} }}\nf -a arg",
        "function f {{ param($b = 'd') {} }}; f",
    ),
    *("'i', 'j' | % {{ $a = $_; {} }}", "try {{ {} }} finally {{ record last }}", "cd sub; {}", "$r = {}"),
    *(
        "Push-Location sub; Pop-Location; {}",
        "<# c #> {} # it's",
        '$null = "$({})"',
        "iex @'\n{}\n'@",
        "({})",
    ),
    *("$a += 'more'; {}", "$list += 'z'; {}", "record first &&\n {}", "do {{ {} }} while ($false)"),
]


def random_command(rng):
    value = rng.choice(VALUES)
    remove, switches = rng.choice(REMOVERS), rng.choice(SWITCHES)
    return rng.choice(
        [
            "record " + " ".join(rng.choices(VALUES + PROGRAM_WORDS * 2, k=rng.randint(1, 4))),
            f"{remove} {switches} {rng.choice(['', '-Path ', '-pa:', '-LiteralPath ', '-lp '])}{value}",
            f"{remove} {value} `\n {switches}",
            f"Write-Output {value} | {remove} {switches}",
        ]
    )


def run_pwsh(folder, script):
    (folder / "run.ps1").write_text(script, encoding="utf-8")
    env = {
        "PATH": f"{folder / 'bin'}:{os.environ['PATH']}",
        "HOME": str(folder),
        "RECORD": str(folder / "record.log"),
    }
    env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off", "LANG": "C.UTF-8"}
    env |= {"DOTNET_ROOT": os.environ["DOTNET_ROOT"]} if "DOTNET_ROOT" in os.environ else {}
    command = [PWSH, "-NoProfile", "-NonInteractive", "-File", "run.ps1"]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=True).stdout


def read(text, folder):
    lines = set()
    for effect in recorded_effects(Request(Command(text, Dialect.POWERSHELL), str(folder))):
        if isinstance(effect, Run) and effect.program == "record":
            lines.add("record|" + "|".join(effect.argv[1:]))
        elif isinstance(effect, Run) and effect.program == "rm":
            lines |= {"|".join([*effect.argv[:3], path]) for path in effect.argv[3:]}
    return lines


def test_the_reader_sees_what_powershell_does(tmp_path):
    rng = random.Random(15)
    scripts = [SETUP + rng.choice(CONTEXTS).format(random_command(rng)) for _ in range(COUNT)]
    (tmp_path / "scripts.json").write_text(json.dumps(scripts))
    (tmp_path / "sub").mkdir()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "record").write_text(RECORDER)
    (tmp_path / "bin" / "record").chmod(0o755)
    run_pwsh(tmp_path, HARNESS)

    records = (tmp_path / "record.log").read_text(encoding="utf-8").split("====\n")[:-1]
    real = {text: set(record.splitlines()) for text, record in zip(scripts, records, strict=True)}
    ran = {text: lines for text, lines in real.items() if "failed" not in lines}
    assert len(ran) > 0.9 * len(real)
    seen = {text: read(text, tmp_path) for text in ran}
    wrong = [
        f"{text.removeprefix(SETUP)!r}: {ran[text]} != {seen[text]}"
        for text in ran
        if seen[text] != ran[text]
    ]
    assert not wrong, "\n".join(wrong).replace(str(tmp_path), "")


def test_the_tables_agree_with_powershells_own_aliases_and_parameters(tmp_path):
    script = """
    $aliases = @{}; Get-Alias | % { $aliases[$_.Name] = $_.Definition }
    $takes = @{}
    Get-Command Remove-Item, Copy-Item, Move-Item, Rename-Item, Get-Content, Set-Content, New-Item | % {
        $takes[$_.Name] = @($_.Parameters.Values | ? { -not $_.SwitchParameter } | % Name)
    }
    @{ aliases = $aliases; takes = $takes } | ConvertTo-Json -Depth 4
    """
    real = json.loads(run_pwsh(tmp_path, script).lower())
    known = {alias: name for alias, name in real["aliases"].items() if name in CMDLETS}
    assert len(known) > 30
    assert [alias for alias, name in known.items() if CMDLETS.get(alias) is not CMDLETS[name]] == []
    for name, parameters in real["takes"].items():
        table = CMDLETS[name].parameters
        assert [each for each in parameters if not (table.find(each) or "").endswith("=")] == [], name
