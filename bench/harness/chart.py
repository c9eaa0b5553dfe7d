"""Draws each ratio as a bar on a logarithmic axis, with a mark at its goal."""

import math
from dataclasses import dataclass
from html import escape

from harness.model import Ratio
from harness.report import number
from harness.results import Result

WIDTH, PLOT_LEFT, PLOT_RIGHT = 960, 350, 740
TOP, ROW_HEIGHT, BOTTOM = 64, 28, 36
MET, MISSED, INK, GRID = "#2a7ab9", "#d9822b", "#24292f", "#d8dee4"
TICKS = [step * 10.0**power for power in range(-4, 5) for step in (1, 3)]


@dataclass(frozen=True)
class Bar:
    title: str
    against: str
    ratio: float
    goal: float


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    def x(self, ratio: float) -> int:
        share = math.log(ratio / self.low) / math.log(self.high / self.low)
        return round(PLOT_LEFT + share * (PLOT_RIGHT - PLOT_LEFT))


def bars_of(results: list[Result]) -> list[Bar]:
    bars = []
    for result in results:
        goal, ratio = result.metric.goal, result.ratio
        if isinstance(goal, Ratio) and result.reference and ratio and math.isfinite(ratio):
            bars.append(Bar(result.metric.title, result.reference.name, ratio, goal.at_least))
    return bars


def text(x: int, y: int, words: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(words)}</text>'


def box(x: int, y: int, width: int, height: int, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{colour}"/>'


def draw_heading() -> list[str]:
    return [
        text(16, 28, "How many times as good as the best peer, or the floor", 'font-weight="bold"'),
        box(PLOT_LEFT, 40, 12, 12, MET), text(PLOT_LEFT + 18, 51, "met"),
        box(PLOT_LEFT + 64, 40, 12, 12, MISSED), text(PLOT_LEFT + 82, 51, "missed"),
        box(PLOT_LEFT + 150, 38, 3, 16, INK), text(PLOT_LEFT + 160, 51, "goal"),
    ]


def draw_grid(axis: Axis, bottom: int) -> list[str]:
    shapes = []
    for tick in (tick for tick in TICKS if axis.low <= tick <= axis.high):
        shapes.append(box(axis.x(tick), TOP, 1, bottom - TOP, INK if tick == 1 else GRID))
        shapes.append(text(axis.x(tick), bottom + 18, f"{tick:g}x", 'text-anchor="middle"'))
    return shapes


def draw_bar(bar: Bar, axis: Axis, top: int) -> list[str]:
    left, right = sorted((axis.x(1), axis.x(bar.ratio)))
    return [
        text(PLOT_LEFT - 10, top + 19, bar.title, 'text-anchor="end"'),
        box(left, top + 6, max(right - left, 2), 16, MET if bar.ratio >= bar.goal else MISSED),
        box(axis.x(bar.goal) - 1, top + 3, 3, 22, INK),
        text(PLOT_RIGHT + 10, top + 19, f"{number(bar.ratio)}x {bar.against}"),
    ]


def as_svg(results: list[Result]) -> str:
    bars = bars_of(results)
    values = [1.0, *(bar.ratio for bar in bars), *(bar.goal for bar in bars)]
    axis = Axis(min(values) / 1.3, max(values) * 1.3)
    bottom = TOP + ROW_HEIGHT * len(bars)
    shapes = [box(0, 0, WIDTH, bottom + BOTTOM, "white"), *draw_heading(), *draw_grid(axis, bottom)]
    for index, bar in enumerate(bars):
        shapes += draw_bar(bar, axis, TOP + ROW_HEIGHT * index)
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + BOTTOM}" '
        f'font-family="sans-serif" font-size="13" fill="{INK}">'
    )
    return "\n".join([opening, *shapes, "</svg>\n"])
