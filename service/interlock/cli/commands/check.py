"""`interlock check`."""

import sys
from collections import Counter
from pathlib import Path

import click
import msgspec

from interlock.cli.policy_files import FILE, BadFileError, policy_option, read_commands, read_policy
from interlock.model.evaluation import ORDINARY, Evaluation, Verdict
from interlock.model.visible import abridged, visible
from interlock.policy.evaluate import classify
from interlock.policy.policy import Policy

_EXIT_STATUS = {Verdict.ALLOW: 0, Verdict.NEEDS_DEPARTURE: 10, Verdict.NEEDS_APPROVAL: 20, Verdict.DENY: 30}


@click.command()
@click.argument("text", metavar="[COMMAND]", required=False)
@click.option("--jsonl", type=FILE, help='Check each line of a file: {"command": "...", "cwd": "..."}.')
@click.option("--cwd", default=".", help="The project folder. By default, this one.")
@click.option("--json", "as_json", is_flag=True, help="Print each result as ClassifyCommand returns it.")
@policy_option
def command(text: str | None, jsonl: Path | None, cwd: str, as_json: bool, policy_file: Path | None) -> None:
    """Say what a shell command needs before it may run. No server is needed, and nothing is run.

    COMMAND is one quoted string, or - for standard input. The exit status is that of the strictest
    verdict: 0 allow, 10 needs a departure, 20 needs approval, 30 deny. Bad input is 2.
    """
    if (text is None) == (jsonl is None):
        raise click.UsageError("give either one COMMAND, in quotes, or --jsonl FILE")
    policy = read_policy(policy_file)
    cwd = str(Path(cwd).absolute())
    if jsonl:
        sys.exit(_check_file(policy, jsonl, cwd, as_json))
    text = sys.stdin.read() if text == "-" else text or ""
    result = _classify(policy, text, cwd, "COMMAND")
    if as_json:
        click.echo(_json(result))
    else:
        from interlock.cli.findings import explained

        click.echo("\n".join(explained(text, result)))
    sys.exit(_EXIT_STATUS[result.verdict])


def _classify(policy: Policy, text: str, cwd: str, place: str) -> Evaluation:
    if "\0" in text or "\0" in cwd:
        raise BadFileError(f"{place}: it holds a NUL character; remove it")
    return classify(policy, text, cwd)


def _check_file(policy: Policy, file: Path, cwd: str, as_json: bool) -> int:
    from interlock.cli.findings import verdict_text
    from interlock.present.masking import mask

    rows = read_commands(file)
    with click.progressbar(rows.items(), label="Checking", file=sys.stderr, update_min_steps=100) as progress:
        results = {
            n: _classify(policy, row.command, row.cwd or cwd, f"{file}, line {n}") for n, row in progress
        }

    gates: Counter[str] = Counter()
    for number, result in results.items():
        raised = dict.fromkeys(finding.gate for finding in result.findings)
        gates.update(raised.keys())
        if as_json:
            click.echo(_json(result, line=number))
        elif result is not ORDINARY:
            start, end = result.findings[0].span
            words = abridged(visible(mask(rows[number].command[start:end])), 100)
            click.echo(f"line {number}: {', '.join(raised)}: {words}")

    verdicts = Counter(result.verdict for result in results.values())
    summary = [f"{len(results):>7,} commands"]
    summary += (f"{verdicts[each]:>7,} {verdict_text(each)}" for each in Verdict if verdicts[each])
    summary += (f"{count:>7,} under {gate}" for gate, count in gates.most_common())
    click.echo("\n".join(summary), err=as_json)
    return max((_EXIT_STATUS[verdict] for verdict in verdicts), default=0)


def _json(result: Evaluation, **extra: int) -> bytes:
    findings = [
        {
            "gate": finding.gate,
            "tier": f"TIER_{finding.tier.name}",
            "span": dict(zip(("start", "end"), finding.span, strict=True)),
            "reason": finding.reason.encode(errors="replace").decode(),
            "alternative": finding.alternative,
        }
        for finding in result.findings
    ]
    verdict, intent = f"VERDICT_{result.verdict.name}", f"GIT_INTENT_{result.intent.name}"
    return msgspec.json.encode({**extra, "verdict": verdict, "intent": intent, "findings": findings})
