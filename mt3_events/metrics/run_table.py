"""Runs against test sets: each cell a mean over pieces and seeds, with its interval."""

import collections
import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.stats

from mt3_events.metrics import results
from mt3_events.metrics.comparison import CONFIDENCE
from mt3_events.metrics.results import Results, SavedRun
from mt3_events.metrics.scores import where_present

_logger = logging.getLogger(__name__)


class Cell(NamedTuple):
    """A score of some runs on a test set.

    Attributes:
        mean: Over the pieces and the runs.
        reach: Half the width of its 95% interval. One piece of one run gives none.
        num_pieces: How many pieces it is over.
        num_seeds: How many runs.
    """

    mean: float
    reach: float | None
    num_pieces: int
    num_seeds: int


# By the name of a row, and then by test set and score.
RunTable = dict[str, dict[tuple[str, str], Cell]]


def tabulate_runs(runs: Sequence[SavedRun], score_names: Sequence[str]) -> RunTable:
    """Returns a row for each group of runs that differ only in their seed.

    Args:
        runs: Several may be of one model, on different test sets.
        score_names: Those to show. With none, it is the onset F1 of pitched notes or else of drums.
    """
    groups = collections.defaultdict(list)
    for number, run in enumerate(runs):
        groups[run.recipe or number].append(run)
    rows = {_row_name(group, runs): group for group in groups.values()}
    table: RunTable = {name: {} for name in rows}
    for test_set in dict.fromkeys(name for run in runs for name in run.test_sets):
        scored = [run.test_sets[test_set] for run in runs if test_set in run.test_sets]
        pieces = _in_common(test_set, scored)
        names = score_names or [results.leading_score([scored[0][piece] for piece in pieces])]
        for row, group in rows.items():
            # The same seed twice would pass for agreement between seeds.
            by_seed = {
                run.seed: run.test_sets[test_set] for run in group if test_set in run.test_sets
            }
            for name in names:
                if cell := _cell(list(by_seed.values()), pieces, name):
                    table[row][test_set, name] = cell
    return table


def _row_name(group: Sequence[SavedRun], runs: Sequence[SavedRun]) -> str:
    """Names a group by its models, or by its files if another group has such a model too."""
    names = dict.fromkeys(run.name for run in group)
    others = [run for run in runs if not any(run is own for own in group)]
    if any(run.name in names for run in others):
        names = dict.fromkeys(run.file for run in group)
    return ", ".join(names)


def _in_common(test_set: str, scored: Sequence[Results]) -> list[str]:
    """Returns the pieces that all runs were scored on with the same notes, and warns of others."""
    every = sorted(set().union(*scored))
    common = [
        piece
        for piece in every
        if all(piece in each for each in scored)
        and len({each[piece].get(results.NUM_NOTES) for each in scored}) == 1
    ]
    if left_out := sorted(set(every) - set(common)):
        text = "%s: left out, as not all runs were scored on their notes: %s, such as %r."
        _logger.warning(text, test_set, len(left_out), left_out[0])
    return common


def _cell(seeds: Sequence[Results], pieces: Sequence[str], name: str) -> Cell | None:
    rows = [[where_present(seed[piece]).get(name) for seed in seeds] for piece in pieces]
    values = np.array([row for row in rows if None not in row], float)
    if not values.size:
        return None
    return Cell(float(values.mean()), _reach(values), *values.shape)


def _reach(values: np.ndarray) -> float | None:
    """Adds the mean's variances over pieces and over seeds, with Welch's degrees of freedom."""
    means = [each for each in (values.mean(axis=1), values.mean(axis=0)) if len(each) > 1]
    if not means:
        return None
    variances = np.array([each.var(ddof=1) / len(each) for each in means])
    if not variances.any():
        return 0.0
    freedom = variances.sum() ** 2 / np.sum(variances**2 / [len(each) - 1 for each in means])
    return float(scipy.stats.t.ppf((1 + CONFIDENCE) / 2, freedom) * np.sqrt(variances.sum()))
