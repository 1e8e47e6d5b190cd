"""Chooses as many one-to-one pairs as possible, by Hopcroft and Karp's method.

Several choices can be equally large, and the scores with velocities depend on which is taken. So
notes are tried in mir_eval's order, which SciPy's matching does not keep. mir_eval's own is public
only behind a table of all notes against all, and it recurses along chains of notes.
"""

import collections

import numpy as np

from mt3_events.base import array_runs


def largest_matching(candidates: np.ndarray) -> np.ndarray:
    """Chooses among pairs of notes, so that no note is in two.

    Args:
        candidates: [pairs, 2]: the index of a reference note and of an estimate that may match it,
            sorted by the first.

    Returns:
        The chosen pairs, in the same form.
    """
    references, estimates = candidates.T
    has_rival = (np.bincount(references) > 1)[references] | (np.bincount(estimates) > 1)[estimates]
    matching = _Matching(candidates[has_rival])
    while matching.grow():
        pass
    chosen = np.array(list(matching.estimate_of.items()), candidates.dtype).reshape(-1, 2)
    matches = np.concatenate([candidates[~has_rival], chosen])
    return matches[np.argsort(matches[:, 0])]


class _Matching:
    """A matching that starts with each estimate taking its first free reference.

    Attributes:
        estimate_of: The estimate of each reference that has one.
    """

    def __init__(self, candidates: np.ndarray) -> None:
        references, estimates = candidates[np.argsort(candidates[:, 1], kind="stable")].T
        self._references_of = {
            estimate: references[its_pairs]
            for estimate, its_pairs in zip(*array_runs.groups(estimates), strict=True)
        }
        self.estimate_of: dict[int, int] = {}
        self._unmatched: list[int] = []
        for estimate in sorted(self._references_of, key=lambda note: self._references_of[note][0]):
            for reference in self._references_of[estimate].tolist():
                if reference not in self.estimate_of:
                    self.estimate_of[reference] = estimate
                    break
            else:
                self._unmatched.append(estimate)

    def grow(self) -> bool:
        """Matches more notes, and returns whether any could be.

        An unmatched estimate can take a reference from another estimate, which then takes another,
        until one takes a free reference. All the shortest such chains are searched for at once.
        """
        wanted_by: dict[int, list[int]] = {}
        # For each estimate that is reached, the reference that it would give up.
        gives_up: dict[int, int | None] = dict.fromkeys(self._unmatched)
        seekers = self._unmatched
        free_references: list[int] = []
        while seekers and not free_references:
            reached = collections.defaultdict(list)
            for estimate in seekers:
                for reference in self._references_of[estimate].tolist():
                    if reference not in wanted_by:
                        reached[reference].append(estimate)
            wanted_by.update(reached)
            free_references = [note for note in reached if note not in self.estimate_of]
            displaced = {
                self.estimate_of[note]: note for note in reached if note in self.estimate_of
            }
            gives_up.update(displaced)
            seekers = list(displaced)

        for reference in free_references:
            self.estimate_of.update(_chain_to(reference, wanted_by, gives_up))
        # A search that gets to an unmatched estimate always matches it.
        self._unmatched = [estimate for estimate in self._unmatched if estimate in gives_up]
        return bool(free_references)


def _chain_to(
    free_reference: int, wanted_by: dict[int, list[int]], gives_up: dict[int, int | None]
) -> dict[int, int]:
    """Searches back from a free reference to an unmatched estimate.

    Every estimate that is tried leaves `gives_up`, so that no two chains share a note.

    Returns:
        The new estimate of each reference on the chain. It is empty if there is no chain.
    """
    references = [free_reference]
    new_estimates = {}
    while references:
        reference = references[-1]
        estimate = next((note for note in wanted_by[reference] if note in gives_up), None)
        if estimate is None:
            references.pop()
            continue
        new_estimates[reference] = estimate
        given_up = gives_up.pop(estimate)
        if given_up is None:
            break
        references.append(given_up)
    return {reference: new_estimates[reference] for reference in references}
