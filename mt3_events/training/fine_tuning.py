"""Turns another model's checkpoint into the first state of a new run."""

from typing import Any

import flax
import jax
from t5x import state_utils, utils
from t5x.train_state import TrainState

from mt3_events.base.errors import InputError
from mt3_events.bpe import EventMerges, prepare_merged_rows
from mt3_events.training import model_dir


def keep_only_weights(saved_state: Any, new_state: Any, *, is_resuming: bool = False) -> Any:
    """Drops a checkpoint's step and optimizer state, which T5X then makes anew.

    Args:
        saved_state: The checkpoint's state dict, whose `target` holds the weights.
        new_state: The state dict that the run needs.
        is_resuming: Whether the checkpoint is the run's own. All of it is then kept.

    Returns:
        The part of `saved_state` to restore.

    Raises:
        InputError: The two have weights of different names. T5X would draw missing ones at random.
    """
    if is_resuming:
        return saved_state
    saved_names = state_utils.flatten_state_dict(saved_state["target"]).keys()
    needed_names = state_utils.flatten_state_dict(new_state["target"]).keys()
    unmatched = saved_names ^ needed_names
    if unmatched:
        raise InputError(f"The checkpoint is of another network: only one has {min(unmatched)}")
    return {"target": saved_state["target"]}


def adapt_to_merges(state: TrainState, merges: EventMerges, checkpoint: str) -> TrainState:
    """Prepares the weights of merged tokens, if the run starts from a model that lacks them.

    Args:
        state: The restored state of the run.
        merges: Those of the model that is trained.
        checkpoint: The checkpoint or model directory that the run started from.

    Returns:
        The state to train. It is `state` itself if the run has taken steps already, or if the
        checkpoint has the same merges.
    """
    if utils.get_local_data(state.step) != 0 or _stored_merges(checkpoint) == merges:
        return state
    prepared_params = prepare_merged_rows(flax.core.unfreeze(state.params), merges)
    # Each new array goes to the devices of the one that it replaces.
    old_arrays, structure = jax.tree.flatten(state.params)
    new_arrays = [
        jax.device_put(new, old.sharding)
        for new, old in zip(jax.tree.leaves(prepared_params), old_arrays, strict=True)
    ]
    return state.replace_params(jax.tree.unflatten(structure, new_arrays))


def _stored_merges(checkpoint: str) -> EventMerges | None:
    """Returns a checkpoint's merges. MT3's own checkpoints have no settings, and no merges."""
    if not model_dir.settings_file(checkpoint).exists():
        return None
    return model_dir.read_settings(checkpoint).tokens.merges
