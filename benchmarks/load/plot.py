"""The latency plot."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from benchmarks.load.results import Latency

_MARKS = (50, 90, 99, 99.9)
_PERCENTILES = [100 - 100 / 10 ** (step / 20) for step in range(1, 61)]


def draw(latencies: Sequence[Latency], file: Path) -> None:
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes = figure.subplots()
    for each in latencies:
        is_peer = each.work in ("OPA", "Empty handler")
        axes.loglog(
            list(map(_stretched, _PERCENTILES)),
            list(map(each.sample.ms, _PERCENTILES)),
            "--" if is_peer else "-",
            label=f"{each.work.replace('`', '')}, {each.load}",
        )
    axes.set(xlabel="percentile of calls", ylabel="latency, ms", title="Latency below the peak rate")
    axes.set_xticks(list(map(_stretched, _MARKS)), [f"{mark}%" for mark in _MARKS])
    axes.set_xticks([], minor=True)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False, fontsize="small")
    figure.savefig(file, dpi=110)


def _stretched(percentile: float) -> float:
    """On a log scale, this gives each further nine the same width."""
    return 100 / (100 - percentile)
