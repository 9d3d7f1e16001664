"""The results as Markdown tables."""

from collections.abc import Iterable, Sequence

from benchmarks.load.bench import ENGINES
from benchmarks.load.results import Comparison, Latency, Result, Timing


def tables(results: Sequence[Result]) -> str:
    rendered = (
        _table(
            ("Work", "Interlock", "Beside", "Its figure", "Ratio", "Must", "Aim"),
            [_comparison(each) for each in results if isinstance(each, Comparison)],
        ),
        _table(
            ("Work", "Load", "Calls/s", "p50 ms", "p99 ms", "p99.9 ms"),
            [_latency(each) for each in results if isinstance(each, Latency)],
        ),
        _table(
            ("Work", *(f"{engine}, {when} ms" for engine in ENGINES for when in ("first", "usual"))),
            [_timing(each) for each in results if isinstance(each, Timing)],
        ),
    )
    return "\n\n".join(filter(None, rendered))


def _comparison(row: Comparison) -> Sequence[str]:
    def outcome(bound: float | None) -> str:
        if bound is None:
            return ""
        sign = "≤" if row.target.is_ceiling else "≥"
        return f"{sign} {bound:g}x, {'met' if row.target.is_met(bound, row.ratio) else '**not met**'}"

    ours, theirs = (f"{_number(value)} {row.unit}" for value in (row.ours, row.theirs))
    return (
        row.work,
        ours,
        row.peer,
        theirs,
        f"{row.ratio:.2f}x",
        outcome(row.target.must),
        outcome(row.target.aim),
    )


def _latency(row: Latency) -> Sequence[str]:
    return row.work, row.load, *map(_number, (row.sample.rate, *map(row.sample.ms, (50, 99, 99.9))))


def _timing(row: Timing) -> Sequence[str]:
    return row.work, *(_number(times[engine]) for engine in ENGINES for times in (row.first, row.usual))


def _number(value: float) -> str:
    """To three figures."""
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.{1 if value >= 10 else 2}f}"


def _table(heads: Sequence[str], rows: Sequence[Iterable[str]]) -> str:
    lines = (heads, ["---"] * len(heads), *rows) if rows else ()
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
