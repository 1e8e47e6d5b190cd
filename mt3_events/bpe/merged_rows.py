"""Prepares a checkpoint's weights for merges that it was not trained with."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mt3_events.tokens.merges import EventMerges, MergesLike
from mt3_events.tokens.note_codec import FIRST_EVENT


def prepare_merged_rows(params: Mapping[str, Any], merges: MergesLike) -> dict[str, Any]:
    """Starts the weights of each merged token at the mean of those of the events it stands for.

    A merged token takes the id of an unused shift, whose weights are a poor start for fine-tuning.

    Args:
        params: The parameters of MT3's network, as nested mappings. Under `decoder` they hold
            `token_embedder/embedding` [vocabulary, width] and `logits_dense/kernel`
            [width, vocabulary].
        merges: An `EventMerges`, or the path of the file that it was saved to.

    Returns:
        The parameters, with changed NumPy copies of those two arrays. All others are shared with
        `params`, which stays as it is.

    Raises:
        InputError: The file of merges cannot be read.
    """
    merges = EventMerges.load(merges)
    decoder = dict(params["decoder"])
    embedding = np.array(decoder["token_embedder"]["embedding"])
    kernel = np.array(decoder["logits_dense"]["kernel"])
    for merged_event, _, _ in merges.merges:
        # The model's ids are the event ids moved up past padding, EOS and unknown.
        merged_id = merged_event + FIRST_EVENT
        part_ids = np.array(merges.runs[merged_event]) + FIRST_EVENT
        for weights_by_id in (embedding, kernel.T):
            weights_by_id[merged_id] = weights_by_id[part_ids].mean(axis=0)
    decoder["token_embedder"] = {"embedding": embedding}
    decoder["logits_dense"] = {"kernel": kernel}
    return {**params, "decoder": decoder}
