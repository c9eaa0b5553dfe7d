"""Turns the windows' figures into medians, ratios and verdicts."""

import math
import statistics
from dataclasses import dataclass

from harness.model import Limit, Metric, Ratio, Role


@dataclass(frozen=True)
class Series:
    """One contender's figures for one metric."""

    name: str
    role: Role
    windows: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.windows)


@dataclass(frozen=True)
class Result:
    workload: str
    metric: Metric
    series: list[Series]

    def ranked(self, role: Role) -> list[Series]:
        """Best first."""
        in_role = [series for series in self.series if series.role is role]
        return sorted(in_role, key=lambda series: series.median, reverse=self.metric.higher_is_better)

    @property
    def reference(self) -> Series | None:
        """The best peer, or the floor where the goal is set against that."""
        goal = self.metric.goal
        if isinstance(goal, Limit):
            return None
        return next(iter(self.ranked(goal.against if goal else Role.PEER)), None)

    @property
    def ratio(self) -> float | None:
        """How many times as good as the reference tickd is: above 1 is better, whatever the unit."""
        ours = self.ranked(Role.TICKD)
        if not ours or not self.reference:
            return None
        over, under = ours[0].median, self.reference.median
        if not self.metric.higher_is_better:
            over, under = under, over
        return over / under if under else math.inf

    @property
    def met(self) -> bool | None:
        goal, ours = self.metric.goal, self.ranked(Role.TICKD)
        if isinstance(goal, Limit) and ours:
            # A limit of zero is a guarantee, which one bad window breaks.
            return (ours[0].median if goal.at_most else max(ours[0].windows)) <= goal.at_most
        if isinstance(goal, Ratio) and self.ratio is not None:
            return self.ratio >= goal.at_least
        return None
