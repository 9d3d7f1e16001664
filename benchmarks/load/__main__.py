"""`python -m benchmarks.load`."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import click

from benchmarks.load import machine, report
from benchmarks.load.bench import HELD_OUT, TUNING, Bench
from benchmarks.load.results import Latency, Result
from benchmarks.load.rows import classify, long_log, processes, waits, writes

ROWS: dict[str, Callable[[Bench], Iterator[Result]]] = {
    "batches": classify.batches,
    "first-pass": classify.first_pass,
    "unary": classify.unary,
    "hook": processes.hook,
    "cli": processes.command_line,
    "departures": writes.departures,
    "waits": waits.waits,
    "wake": waits.wake,
    "clients": classify.clients,
    "stalls": classify.stalls,
    "long-log": long_log.long_log,
}


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
@click.option(
    "--corpus",
    envvar="INTERLOCK_CORPUS",
    show_envvar=True,
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help='A folder with agent-commands.jsonl, which has {"command": ...} on each line. None is ever run.',
)
@click.option(
    "--half",
    type=click.Choice([HELD_OUT, TUNING]),
    default=HELD_OUT,
    show_default=True,
    help="Which half of the commands' sources to use. Tune on one, and publish the other.",
)
@click.option("--seconds", type=click.FloatRange(0.1, 60), default=3, show_default=True, help="For each run.")
@click.option("--rounds", type=click.IntRange(1, 15), default=3, show_default=True, help="The median counts.")
@click.option(
    "--scale",
    type=click.FloatRange(0.001, 1),
    default=1,
    show_default=True,
    help="The share of 10,000 waits and a million log rows to use.",
)
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="Where to draw the latencies.")
def main(
    rows: tuple[str, ...],
    corpus: Path,
    half: str,
    seconds: float,
    rounds: int,
    scale: float,
    plot: Path | None,
) -> None:
    """Measure Interlock beside its peers, on servers that this command starts on loopback.

    It runs the rows that are named, or all of them. It needs Linux, Go, Node.js, Postgres and OPA.
    """
    source = corpus / "agent-commands.jsonl"
    if not source.is_file():
        raise click.ClickException(f"{source} does not exist")
    os.sched_setaffinity(0, {machine.LOAD_CORE})
    results: list[Result] = []
    with tempfile.TemporaryDirectory(prefix="interlock-load-") as folder, ExitStack() as cleanup:
        bench = Bench(source, half, seconds, rounds, scale, Path(folder), cleanup)
        if len(bench.commands) < classify.BATCH:
            raise click.ClickException(f"{source} needs at least {classify.BATCH} distinct commands")
        click.echo(f"{machine.describe()} {len(bench.commands):,} distinct commands.\n")
        try:
            for row in rows or ROWS:
                click.echo(f"Measuring {row} ...", err=True)
                results += ROWS[row](bench)
        finally:
            click.echo(report.tables(results))
    if plot and (curves := [each for each in results if isinstance(each, Latency) and each.is_plotted]):
        from benchmarks.load.plot import draw

        draw(curves, plot)


if __name__ == "__main__":
    main()
