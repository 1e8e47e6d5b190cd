"""Decides whether two pieces are one composition, from their two signatures alone."""

import numpy as np

from mt3_events.curation.compositions.signatures import TEXTURE, Signature

LEAST_MATCHES = 12
_LEAST_SHARE = 0.2


def are_one_composition(one: Signature, other: Signature) -> bool:
    """Returns whether two pieces share enough of their textures."""
    ceiling = min(one.ceilings[TEXTURE], other.ceilings[TEXTURE])
    runs = [s.hashes[(s.voice == TEXTURE) & (s.hashes <= ceiling)] for s in (one, other)]
    shared = len(np.intersect1d(runs[0], runs[1]))
    return shared >= max(LEAST_MATCHES, _LEAST_SHARE * min(map(len, runs)))
