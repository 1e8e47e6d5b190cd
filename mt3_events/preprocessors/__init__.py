"""The seqio preprocessors that the tasks run, and more for tasks of your own."""

from mt3_events.preprocessors.batching import batch_by_token_budget
from mt3_events.preprocessors.dummy_targets import add_dummy_targets
from mt3_events.preprocessors.event_ids import events_to_ids_fn, ids_to_events_fn
from mt3_events.preprocessors.indexing import (
    encode_and_index_events_fn,
    extract_target_sequence_with_indices,
)
from mt3_events.preprocessors.merging import merge_targets_fn
from mt3_events.preprocessors.mixing import mix_examples_fn
from mt3_events.preprocessors.model_ids import tokenize_and_append_eos
from mt3_events.preprocessors.note_events import notes_to_events_fn
from mt3_events.preprocessors.shifts import run_length_encode_shifts_fn
from mt3_events.preprocessors.spectrogram_step import compute_spectrograms
from mt3_events.preprocessors.state_changes import remove_redundant_state_changes_fn
from mt3_events.preprocessors.vocabulary.merged_vocabulary import MergedVocabulary

__all__ = [
    "MergedVocabulary",
    "add_dummy_targets",
    "batch_by_token_budget",
    "compute_spectrograms",
    "encode_and_index_events_fn",
    "events_to_ids_fn",
    "extract_target_sequence_with_indices",
    "ids_to_events_fn",
    "merge_targets_fn",
    "mix_examples_fn",
    "notes_to_events_fn",
    "remove_redundant_state_changes_fn",
    "run_length_encode_shifts_fn",
    "tokenize_and_append_eos",
]
