"""The few tables and sentences of a run that go into the manual."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        """As Markdown."""
        header, *rows = (f"| {' | '.join(cells)} |" for cells in (self.header, *self.rows))
        return "\n".join([header, "|---" * len(self.header) + "|", *rows])


Blocks = dict[str, Table | str]
"""By the name that marks each one's place in the paper's page."""


def spread(values: Sequence[float], scale: float = 100, form: str = ".1f") -> str:
    """The mean of repeats and, if there are several, their standard deviation."""
    scaled = np.multiply(values, scale)
    mean = f"{scaled.mean():{form}}".replace("-", "−")
    return mean if len(values) < 2 else f"{mean} ± {scaled.std(ddof=1):{form.lstrip('+')}}"


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"
