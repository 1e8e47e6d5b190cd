"""Compares the scores of two runs on the same pieces."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import scipy.stats

from mt3_events.base import terminal
from mt3_events.metrics.results import Results
from mt3_events.metrics.scores import where_present

CONFIDENCE = 0.95


class Difference(NamedTuple):
    """One score of two runs, over the pieces that have it in both.

    Attributes:
        num_pieces: How many those are.
        first: The first run's mean.
        second: The second run's.
        interval: Student's 95% interval for the mean of second minus first. One piece gives none.
        num_higher: In how many pieces the second run is higher.
        num_lower: In how many it is lower.
    """

    num_pieces: int
    first: float
    second: float
    interval: tuple[float, float] | None
    num_higher: int
    num_lower: int


def compare(first: Results, second: Results, names: Iterable[str]) -> dict[str, Difference]:
    """Compares each of the named scores that some piece has in both runs.

    Pairing the pieces takes out how hard each is, so the interval is much narrower than the scores'
    own spread. It covers the choice of pieces, and not the chance in training.
    """
    pairs = [
        (where_present(first[piece]), where_present(second[piece]))
        for piece in first
        if piece in second
    ]
    differences = {}
    for name in names:
        values = np.array([(a[name], b[name]) for a, b in pairs if name in a and name in b])
        if len(values):
            changes = values[:, 1] - values[:, 0]
            differences[name] = Difference(
                num_pieces=len(changes),
                first=float(values[:, 0].mean()),
                second=float(values[:, 1].mean()),
                interval=_interval(changes),
                num_higher=int((changes > 0).sum()),
                num_lower=int((changes < 0).sum()),
            )
    return differences


def comparison_table(differences: dict[str, Difference]) -> str:
    """Returns a row for each score, with a star where the interval leaves out 0."""
    rows = []
    for name, (num_pieces, first, second, interval, higher, lower) in differences.items():
        spread = "-" if interval is None else f"{interval[0]:+.4f} to {interval[1]:+.4f}"
        star = "*" if interval is not None and (interval[0] > 0 or interval[1] < 0) else ""
        means = [f"{first:.4f}", f"{second:.4f}", f"{second - first:+.4f}"]
        rows.append([name, *means, spread, star, *map(str, (num_pieces, higher, lower))])
    titles = ["", "A", "B", "B - A", f"{CONFIDENCE:.0%} interval", "", "pieces", "higher", "lower"]
    return terminal.table(rows, titles)


def _interval(changes: np.ndarray) -> tuple[float, float] | None:
    if len(changes) < 2:
        return None
    quantile = scipy.stats.t.ppf((1 + CONFIDENCE) / 2, df=len(changes) - 1)
    reach = quantile * changes.std(ddof=1) / np.sqrt(len(changes))
    return float(changes.mean() - reach), float(changes.mean() + reach)
