"""What the load test finds."""

from dataclasses import dataclass, field
from typing import Self

import msgspec


class Sample(msgspec.Struct):
    """What every driver prints. Times are in seconds."""

    seconds: float
    latencies: list[float]

    @classmethod
    def parse(cls, text: str) -> Self:
        sample = msgspec.json.decode(text, type=cls)
        sample.latencies.sort()
        return sample

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    def ms(self, percentile: float) -> float:
        return (
            1_000 * self.latencies[min(int(len(self.latencies) * percentile / 100), len(self.latencies) - 1)]
        )


@dataclass(frozen=True, slots=True)
class Target:
    must: float | None = None
    aim: float | None = None
    is_ceiling: bool = False
    """Whether a lower ratio is the better one."""

    def is_met(self, bound: float, ratio: float) -> bool:
        return ratio <= bound if self.is_ceiling else ratio >= bound


@dataclass(frozen=True, slots=True)
class Comparison:
    """Interlock beside a peer."""

    work: str
    ours: float
    peer: str
    theirs: float
    unit: str
    target: Target

    @property
    def ratio(self) -> float:
        """Against a floor, times are compared as speeds."""
        is_speed_up = self.unit == "ms" and not self.target.is_ceiling
        return self.theirs / self.ours if is_speed_up else self.ours / self.theirs


@dataclass(frozen=True, slots=True)
class Latency:
    work: str
    load: str
    sample: Sample
    is_plotted: bool = False


@dataclass(frozen=True, slots=True)
class Timing:
    """One operation on a large log, in milliseconds for each database."""

    work: str
    first: dict[str, float] = field(default_factory=dict)
    usual: dict[str, float] = field(default_factory=dict)


Result = Comparison | Latency | Timing
