"""MT3's `run_length_encoding` names, gathered from the modules that define them."""

from mt3_events.preprocessors.indexing import extract_target_sequence_with_indices
from mt3_events.preprocessors.merging import merge_run_length_encoded_targets
from mt3_events.preprocessors.shifts import run_length_encode_shifts_fn
from mt3_events.preprocessors.state_changes import remove_redundant_state_changes_fn
from mt3_events.tokens.event_streams import (
    EventEncodingSpec,
    decode_events,
    encode_and_index_events,
)

__all__ = [
    "EventEncodingSpec",
    "decode_events",
    "encode_and_index_events",
    "extract_target_sequence_with_indices",
    "merge_run_length_encoded_targets",
    "remove_redundant_state_changes_fn",
    "run_length_encode_shifts_fn",
]
