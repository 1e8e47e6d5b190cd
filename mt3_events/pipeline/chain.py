"""The chain of preprocessors from a stored record to an example, and the task that runs it."""

import functools
from collections.abc import Mapping, Sequence

import seqio
import tensorflow as tf

from mt3_events import preprocessors
from mt3_events.pipeline import evaluation
from mt3_events.pipeline.corpus_source import CorpusSource
from mt3_events.pipeline.task import TaskOptions, TranscriptionTask
from mt3_events.preprocessors import graph, windows
from mt3_events.preprocessors.gain import gain_fn
from mt3_events.preprocessors.length_guard import LengthAction, LengthGuard
from mt3_events.preprocessors.vocabulary.merged_vocabulary import vocabulary_for
from mt3_events.tokens.note_codec import first_id
from mt3_events.tokens.token_format import TokenFormat

# Examples hold 0.6 MB each by the time that seqio shuffles them.
_SHUFFLE_BUFFER = 512
# The event types that set a state, and so need not be repeated.
_STATE_TYPES = ("velocity", "program")


def make_task(
    name: str,
    source: seqio.DataSource,
    options: TaskOptions,
    training: bool,
    record_steps: Sequence[graph.Preprocessor] = (),
) -> TranscriptionTask:
    """Makes a transcription task.

    Args:
        name: The task's name.
        source: Yields records for training, and whole pieces for evaluation.
        options: The tokens, the mixing and the augmentation.
        training: Whether it takes random windows. Otherwise it takes every segment, and has scores.
        record_steps: Preprocessors that check or filter the stored records first.

    Returns:
        The task, which is not yet registered.
    """
    token_format = options.token_format
    vocabulary = vocabulary_for(token_format.vocab_config, token_format.merges)
    metrics = functools.partial(
        evaluation.transcription_metrics, codec=token_format.codec, encoding=token_format.encoding
    )
    return TranscriptionTask(
        name,
        source=source,
        output_features={
            "inputs": seqio.ContinuousFeature(dtype=tf.float32, rank=2),
            "targets": seqio.Feature(vocabulary),
        },
        preprocessors=_transcription_steps(name, source, options, training, record_steps),
        postprocess_fn=None if training else evaluation.postprocess,
        metric_fns=[] if training else [metrics],
        shuffle_buffer_size=_SHUFFLE_BUFFER,
        options=options,
    )


def _transcription_steps(
    name: str,
    source: seqio.DataSource,
    options: TaskOptions,
    training: bool,
    record_steps: Sequence[graph.Preprocessor],
) -> list[graph.Preprocessor]:
    """Returns the steps from stored records to frames and tokens."""
    token_format = options.token_format
    codec = token_format.codec
    can_cache = isinstance(source, CorpusSource)
    gain_db = options.augmentation.gain_db if training else 0
    mix_size = options.max_examples_per_mix if training else None
    has_offsets = not token_format.onsets_only

    # A step that this task does not have stands as None.
    steps = [
        # The stored records.
        seqio.CacheDatasetPlaceholder() if can_cache else None,
        source.refuse_stale_cache if can_cache else None,
        *record_steps,
        _check_window_length_fn(token_format) if token_format.merges else None,
        # Windows of audio, with their notes. Stem subsets and the pitch shift are drawn here.
        functools.partial(windows.random_windows, augmentation=options.augmentation)
        if training
        else functools.partial(windows.consecutive_segments, codec=codec),
        # Notes to events.
        _notes_to_events_fn(token_format),
        preprocessors.events_to_ids_fn(codec),
        preprocessors.encode_and_index_events_fn(codec),
        _extract_targets_fn(token_format),
        _drop_indices,
        preprocessors.run_length_encode_shifts_fn(codec),
        # The first gain sets a mix's balance. A mix is divided by its peak, so it gets another.
        gain_fn(gain_db) if gain_db else None,
        preprocessors.mix_examples_fn(codec, mix_size, has_offsets) if mix_size else None,
        gain_fn(gain_db) if gain_db and mix_size else None,
        # What the model reads.
        preprocessors.remove_redundant_state_changes_fn(
            codec, state_change_event_types=_STATE_TYPES
        ),
        _tokenize_and_append_eos,
        LengthGuard(name, _length_action(options, training)),
        _mark_frames if options.raw_frames else preprocessors.compute_spectrograms,
    ]
    return [step for step in steps if step is not None]


def event_steps(token_format: TokenFormat, segment_frames: int) -> list[graph.Preprocessor]:
    """Returns the steps from stored records to the tokens of their segments, without any audio."""
    codec = token_format.codec
    return [
        functools.partial(windows.silent_segments, segment_frames=segment_frames),
        _notes_to_events_fn(token_format),
        preprocessors.events_to_ids_fn(codec),
        preprocessors.encode_and_index_events_fn(codec),
        _extract_targets_fn(token_format),
        _drop_indices,
        preprocessors.run_length_encode_shifts_fn(codec),
        preprocessors.remove_redundant_state_changes_fn(
            codec, state_change_event_types=_STATE_TYPES
        ),
        _keep_only_targets,
        functools.partial(seqio.preprocessors.tokenize, copy_pretokenized=False),
    ]


def _check_window_length_fn(token_format: TokenFormat) -> graph.Preprocessor:
    """Returns a step that refuses windows longer than those that the merges were learnt for."""

    def check(dataset: tf.data.Dataset, sequence_length: windows.Lengths) -> tf.data.Dataset:
        token_format.check_segment_frames(windows.window_frames(sequence_length))
        return dataset

    return check


def _notes_to_events_fn(token_format: TokenFormat) -> graph.Preprocessor:
    """Returns the step that turns a window's notes into timed events."""
    return preprocessors.notes_to_events_fn(
        token_format.codec, token_format.encoding, token_format.grouping, index_frames=False
    )


def _extract_targets_fn(token_format: TokenFormat) -> graph.Preprocessor:
    """Returns the step that keeps a window's own events, after any tie section."""
    tie_id = first_id(token_format.codec, "tie") if token_format.ties else None
    return functools.partial(
        preprocessors.extract_target_sequence_with_indices, state_events_end_token=tie_id
    )


def _length_action(options: TaskOptions, training: bool) -> LengthAction:
    """Returns what happens to too long targets. Scores need every segment, so those stay."""
    if not training:
        return "pass"
    return "skip" if options.skip_too_long else "refuse"


@graph.preprocessor
def _drop_indices(example: graph.Example) -> graph.Example:
    """Drops the features that only served to find the window's events."""
    spent_endings = ("_indices", "state_events", "ends_piece")
    return {key: value for key, value in example.items() if not key.endswith(spent_endings)}


@graph.preprocessor
def _keep_only_targets(example: graph.Example) -> graph.Example:
    """Drops every feature but the targets."""
    return {"targets": example["targets"]}


@graph.preprocessor
def _tokenize_and_append_eos(
    example: graph.Example, output_features: Mapping[str, seqio.Feature]
) -> graph.Example:
    """Turns events into the vocabulary's ids, and appends EOS.

    seqio's step of this name builds a ragged tensor, which costs as much as all the token steps.
    """
    example = dict(
        seqio.preprocessors.tokenize_impl(example, output_features, copy_pretokenized=False)
    )
    for key, feature in output_features.items():
        if feature.add_eos and key in example:
            example[key] = tf.concat([example[key], [feature.vocabulary.eos_id]], axis=0)
    return example


@graph.preprocessor
def _mark_frames(example: graph.Example) -> graph.Example:
    """Ends each frame with a 1, by which a model tells silence from seqio's padding."""
    frames = example["inputs"]
    marks = tf.ones([tf.shape(frames)[0], 1])
    return example | {"inputs": tf.concat([frames, marks], axis=1)}
