"""The desktop programs that can show a dialog.

Each is given its text as arguments or variables, never as markup or source. Each has `LATER` as its
default, and a choice counts only if the program prints it: no exit status, key or fault can approve.
"""

import html
import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

TITLE = "Interlock"
LATER = "Later"

_APPLESCRIPT = """on run argv
    activate
    set picked to choose from list (items 3 thru -1 of argv) with title (item 1 of argv) ¬
        with prompt (item 2 of argv) default items {item 3 of argv}
    if picked is false then return ""
    repeat with place from 4 to count of argv
        if item place of argv is item 1 of picked then return place - 4
    end repeat
    return ""
end run"""

_POWERSHELL = """
Add-Type -AssemblyName System.Windows.Forms;
$data = ConvertFrom-Json $env:INTERLOCK_DIALOG;
$form = New-Object Windows.Forms.Form -Property @{
    Text = $data.title; AutoSize = $true; AutoSizeMode = 'GrowAndShrink'; TopMost = $true;
    StartPosition = 'CenterScreen'; Padding = 12 };
$rows = New-Object Windows.Forms.FlowLayoutPanel -Property @{ AutoSize = $true; FlowDirection = 'TopDown' };
$buttons = New-Object Windows.Forms.FlowLayoutPanel -Property @{ AutoSize = $true };
$rows.Controls.Add((New-Object Windows.Forms.Label -Property @{
    AutoSize = $true; UseMnemonic = $false; Text = $data.text }));
$rows.Controls.Add($buttons);
$form.Controls.Add($rows);
$place = -1;
foreach ($label in $data.labels) {
    $button = New-Object Windows.Forms.Button -Property @{
        AutoSize = $true; UseMnemonic = $false; Text = $label; Tag = $place++ };
    $button.Add_Click({ $form.Tag = $this.Tag; $form.Close() });
    $buttons.Controls.Add($button) };
$form.CancelButton = $form.AcceptButton = $form.ActiveControl = $buttons.Controls[0];
[void]$form.ShowDialog();
[Console]::Write([string]$form.Tag)
"""


@dataclass(frozen=True, slots=True)
class Launch:
    argv: list[str]
    outputs: list[str]
    """What the program prints for each label."""
    env: dict[str, str] = field(default_factory=dict)


Program = Callable[[str, Sequence[str]], Launch]


def zenity(text: str, labels: Sequence[str]) -> Launch:
    # GTK reads a single underscore as a shortcut. The first button has the focus.
    buttons = [label.replace("_", "__") for label in labels]
    argv = [
        "zenity",
        "--question",
        "--switch",
        "--no-markup",
        "--no-wrap",
        f"--title={TITLE}",
        f"--text={text}",
    ]
    extra = [f"--extra-button={label}" for label in (LATER, *buttons)]
    return Launch(argv + extra, buttons, {"LC_ALL": "C.UTF-8"})


def kdialog(text: str, labels: Sequence[str]) -> Launch:
    # Qt guesses whether text is HTML, and kdialog expands backslashes. Escaped HTML leaves neither a say.
    escaped = html.escape(text).replace("\\", "&#92;")
    places = _places(labels)
    items = [word for pair in zip(["later", *places], [LATER, *labels], strict=True) for word in pair]
    argv = ["kdialog", "--title", TITLE, "--default", LATER, "--menu", f"<qt><pre>{escaped}</pre></qt>"]
    return Launch(argv + items, places, {"LC_ALL": "C.UTF-8"})


def osascript(text: str, labels: Sequence[str]) -> Launch:
    return Launch(["osascript", "-e", _APPLESCRIPT, TITLE, text, LATER, *labels], _places(labels))


def powershell(text: str, labels: Sequence[str]) -> Launch:
    data = json.dumps({"title": TITLE, "text": text, "labels": [LATER, *labels]})
    argv = ["powershell", "-NoProfile", "-NonInteractive", "-Command", " ".join(_POWERSHELL.split())]
    return Launch(argv, _places(labels), {"INTERLOCK_DIALOG": data})


def find(platform: str) -> Program | None:
    candidates = {"darwin": [osascript], "win32": [powershell]}.get(platform, [zenity, kdialog])
    return next((program for program in candidates if shutil.which(program.__name__)), None)


def _places(labels: Sequence[str]) -> list[str]:
    return [str(place) for place in range(len(labels))]
