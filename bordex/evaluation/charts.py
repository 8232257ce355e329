"""The geometry of the reports' charts. `templates/charts.html` draws it as SVG."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: Sequence[float]
    start: float
    end: float
    """The pixels of the first and the last tick."""

    def at(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        return round(self.start + (value - low) / (high - low) * (self.end - self.start), 2)


@dataclass(frozen=True)
class Chart:
    width: int
    height: int
    x: Axis
    y: Axis
    series: Mapping[str, Sequence[Point]]


def chart(series: Mapping[str, Sequence[Point]], x: str, y: str, width: int, height: int) -> Chart:
    xs, ys = zip(*(point for points in series.values() for point in points), strict=True)
    return Chart(
        width, height, Axis(x, ticks(xs), 62, width - 14), Axis(y, ticks(ys), height - 44, 10), series
    )


def ticks(values: Sequence[float]) -> list[float]:
    """Round numbers, about six, that span the values."""
    low, high = min(values), max(values)
    if high - low < 1e-4:
        low, high = low - 0.01, high + 0.01
    power = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= (high - low) / 6)
    return [
        round(n * step, 6) for n in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    ]
