"""Removal of tokens that repeat the current state."""

from collections.abc import Sequence

from mt3_events.event_codec import Codec
from mt3_events.preprocessors import graph

_NO_STATE = -(2**31)


def remove_redundant_state_changes_fn(
    codec: Codec, feature_key: str = "targets", state_change_event_types: Sequence[str] = ()
) -> graph.Preprocessor:
    """Returns a preprocessor that drops each token of these types that equals its type's last."""
    ranges = [codec.event_type_range(name) for name in state_change_event_types]

    def remove_redundant_state_changes(features: graph.Example) -> graph.Example:
        tokens = graph.int32(features[feature_key])
        for bounds in ranges:
            # Only a token of this type can equal the state, which is one too, or none at first.
            is_state = graph.within(tokens, bounds)
            state = graph.latest(tokens, is_state, _NO_STATE, exclusive=True)
            tokens = graph.select(tokens, tokens != state)
        return features | {feature_key: tokens}

    return graph.preprocessor(remove_redundant_state_changes)
