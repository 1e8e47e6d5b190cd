"""Prepares a checkpoint's weights for merges that it was not trained with."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mt3_events.tokens.merges import EventMerges, MergesLike
from mt3_events.tokens.note_codec import FIRST_EVENT


def prepare_merged_rows(params: Mapping[str, Any], merges: MergesLike) -> dict[str, Any]:
    """Returns a model's parameters, with each merged token's rows the mean of its events' rows.

    Args:
        params: Of MT3's network. The embedding and the output layer are copied; the rest is shared.
        merges: They, or their file.
    """
    merges, decoder = EventMerges.load(merges), dict(params["decoder"])
    embedding = np.array(decoder["token_embedder"]["embedding"])
    kernel = np.array(decoder["logits_dense"]["kernel"])
    for new, _, _ in merges.merges:
        for rows in (embedding, kernel.T):
            rows[new + FIRST_EVENT] = rows[np.add(merges.runs[new], FIRST_EVENT)].mean(axis=0)
    changed = {"token_embedder": {"embedding": embedding}, "logits_dense": {"kernel": kernel}}
    return {**params, "decoder": decoder | changed}
