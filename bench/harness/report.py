"""Writes results as a Markdown table and as JSON."""

import json
import math
from dataclasses import asdict

from harness.model import Limit, Metric, Ratio, Role
from harness.results import Result, Series

HEADINGS = ["Workload", "Measure", "tickd", "Peers", "Floor", "Ratio", "Goal", "Result"]
LEGEND = (
    "Figures are medians, with the lowest and highest window in brackets. A ratio above 1 favours tickd."
)


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def quantity(value: float, unit: str) -> str:
    return number(value) + (unit if unit in ("", "/s", "%") else f" {unit}")


def figure(series: Series, unit: str) -> str:
    text = quantity(series.median, unit)
    if len(series.windows) > 1:
        text += f" ({number(min(series.windows))}–{number(max(series.windows))})"
    return f"{series.name} {text}" if series.role is Role.PEER else text


def goal_text(metric: Metric) -> str:
    if isinstance(metric.goal, Ratio):
        return f"≥ {number(metric.goal.at_least)}x"
    if isinstance(metric.goal, Limit):
        return f"≤ {quantity(metric.goal.at_most, metric.unit)}"
    return ""


def cells(result: Result) -> list[str]:
    ratio, reference = result.ratio, result.reference
    return [
        f"`{result.workload}`",
        result.metric.title,
        *("; ".join(figure(series, result.metric.unit) for series in result.ranked(role)) for role in Role),
        f"{number(ratio)}x {reference.name}" if reference and ratio is not None else "",
        goal_text(result.metric),
        {True: "met", False: "**missed**", None: ""}[result.met],
    ]


def as_markdown(results: list[Result]) -> str:
    rows = [HEADINGS, ["---"] * len(HEADINGS), *map(cells, results)]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\n{LEGEND}"


def as_record(result: Result) -> dict[str, object]:
    return {
        "workload": result.workload,
        "metric": result.metric.key,
        "title": result.metric.title,
        "unit": result.metric.unit,
        "figures": [
            {**asdict(each), "role": each.role.value, "median": each.median} for each in result.series
        ],
        "ratio": None if result.ratio == math.inf else result.ratio,
        "against": result.reference.name if result.reference else None,
        "goal": goal_text(result.metric) or None,
        "met": result.met,
    }


def as_json(results: list[Result]) -> str:
    return json.dumps([as_record(result) for result in results], indent=2, ensure_ascii=False) + "\n"
