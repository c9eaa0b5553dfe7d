"""What a workload is: who takes part, what is measured, and what counts as good enough."""

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.tools import Tools

Figures = dict[str, float]
"""What one window gave, by the key of each metric."""


class MeasurementError(Exception):
    """The work was not done as the workload describes, so there is no figure to give."""


class Role(enum.Enum):
    TICKD = "tickd"
    PEER = "peer"
    FLOOR = "floor"


@dataclass(frozen=True)
class Window:
    """One contender's turn."""

    tools: Tools
    seconds: float
    folder: Path  # Private, empty, and removed after the turn.
    templates: Path  # Holds what is slow to make, for the whole run.


@dataclass(frozen=True)
class Contender:
    name: str
    role: Role
    measure: Callable[[Window], Figures]


def tickd(measure: Callable[[Window], Figures]) -> Contender:
    return Contender("tickd", Role.TICKD, measure)


@dataclass(frozen=True)
class Ratio:
    """The goal of being this many times as good as the best peer, or as the floor."""

    at_least: float
    against: Role = Role.PEER


@dataclass(frozen=True)
class Limit:
    """The goal of staying at or under a figure."""

    at_most: float


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    unit: str
    goal: Ratio | Limit | None = None

    @property
    def higher_is_better(self) -> bool:
        return self.unit == "/s"


@dataclass(frozen=True)
class Workload:
    name: str
    metrics: Sequence[Metric]
    contenders: Sequence[Contender]
