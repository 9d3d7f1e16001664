"""The desktop programs that can show a dialog.

Each is given its text as arguments or variables, never as markup or source. Each has `LATER` as its
default, and a choice counts only if it is printed: no exit status, stray Enter or fault can give one.
"""

import html
import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

TITLE = "Interlock"
LATER = "Later"
_UTF8 = {"LC_ALL": "C.UTF-8"}

_OSASCRIPT = """
function run([title, text, ...labels]) {
    ObjC.import("AppKit");
    const app = $.NSApplication.sharedApplication;
    app.setActivationPolicy($.NSApplicationActivationPolicyAccessory);
    app.activateIgnoringOtherApps(true);
    const alert = $.NSAlert.alloc.init;
    alert.messageText = title;
    alert.accessoryView = $.NSTextField.labelWithString(text);
    for (const label of labels) alert.addButtonWithTitle(label);
    return String(Number(alert.runModal) - Number($.NSAlertSecondButtonReturn));
}
"""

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
class DialogCommand:
    argv: list[str]
    outputs: list[str]
    """What the program prints for each label."""
    env: dict[str, str] = field(default_factory=dict)


Program = Callable[[str, Sequence[str]], DialogCommand]


def zenity(text: str, labels: Sequence[str]) -> DialogCommand:
    buttons = [label.replace("_", "__") for label in labels]  # GTK reads a single one as a shortcut
    argv = ["zenity", "--warning", "--no-markup", "--no-wrap", f"--title={TITLE}", f"--text={text}"]
    argv += [f"--ok-label={LATER}", *(f"--extra-button={label}" for label in buttons)]
    return DialogCommand(argv, [label.strip() for label in buttons], _UTF8)


def kdialog(text: str, labels: Sequence[str]) -> DialogCommand:
    # Qt guesses whether text is HTML, and kdialog expands backslashes. Escaped HTML leaves neither a say.
    escaped = html.escape(text).replace("\\", "&#92;")
    argv = ["kdialog", "--title", TITLE, "--default", LATER, "--menu", f'<pre align="left">{escaped}</pre>']
    # Without the bullet, a typed letter would select the item that starts with it.
    items = [word for place, label in enumerate(labels) for word in (str(place), f"• {label}")]
    return DialogCommand([*argv, "later", LATER, *items], _places(labels), _UTF8)


def osascript(text: str, labels: Sequence[str]) -> DialogCommand:
    argv = ["osascript", "-l", "JavaScript", "-e", _OSASCRIPT, TITLE, text, LATER, *labels]
    return DialogCommand(argv, _places(labels))


def powershell(text: str, labels: Sequence[str]) -> DialogCommand:
    data = json.dumps({"title": TITLE, "text": text, "labels": [LATER, *labels]})
    argv = ["powershell", "-NoProfile", "-NonInteractive", "-Command", " ".join(_POWERSHELL.split())]
    return DialogCommand(argv, _places(labels), {"INTERLOCK_DIALOG": data})


def find(platform: str) -> Program | None:
    candidates = {"darwin": [osascript], "win32": [powershell]}.get(platform, [zenity, kdialog])
    return next((program for program in candidates if shutil.which(program.__name__)), None)


def _places(labels: Sequence[str]) -> list[str]:
    return [str(place) for place in range(len(labels))]
