"""Removes tokens that repeat the current state, such as a program that is set already."""

from collections.abc import Sequence

from mt3_events.event_codec import Codec
from mt3_events.preprocessors import graph

_NO_STATE = -(2**31)  # Equal to no token.


def remove_redundant_state_changes_fn(
    codec: Codec, feature_key: str = "targets", state_change_event_types: Sequence[str] = ()
) -> graph.Preprocessor:
    """Makes a preprocessor that drops each state change that equals the last one of its type.

    Args:
        codec: Numbers the events.
        feature_key: The feature that holds a vector of event ids. It becomes int32.
        state_change_event_types: The types whose value holds until the next token of that type,
            such as `velocity` and `program`.

    Returns:
        A function from dataset to dataset.

    Raises:
        ValueError: The codec lacks one of the types.
    """
    id_ranges = [codec.event_type_range(event_type) for event_type in state_change_event_types]

    def remove_redundant_state_changes(features: graph.Example) -> graph.Example:
        tokens = graph.int32(features[feature_key])
        for id_range in id_ranges:
            is_state_change = graph.within(tokens, id_range)
            state = graph.latest(tokens, is_state_change, _NO_STATE, exclusive=True)
            # The state is an id of this type, so tokens of other types always differ from it.
            tokens = graph.select(tokens, tokens != state)
        return features | {feature_key: tokens}

    return graph.preprocessor(remove_redundant_state_changes)
