"""What the machine can do with no scheduler in the way."""

from harness.model import Contender, Figures, Role, Window
from harness.process import figures_from


def floor(mode: str) -> Contender:
    def measure(window: Window) -> Figures:
        driver = window.tools.cpp("bench_floors")
        return figures_from([driver, mode, str(window.seconds), window.folder / "floor.db"])

    return Contender("floor", Role.FLOOR, measure)
