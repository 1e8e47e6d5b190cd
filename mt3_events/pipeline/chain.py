"""The chain of preprocessors from a stored record to an example, and the task that runs it."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import seqio
import tensorflow as tf

from mt3_events import preprocessors
from mt3_events.bpe import EventMerges
from mt3_events.pipeline import evaluation
from mt3_events.pipeline.corpus_source import CorpusSource
from mt3_events.pipeline.task import TaskOptions, TranscriptionTask
from mt3_events.preprocessors import graph, windows
from mt3_events.preprocessors.augmenting import gain_fn
from mt3_events.preprocessors.length_guard import LengthGuard
from mt3_events.preprocessors.vocabulary.merged_vocabulary import vocabulary_for
from mt3_events.tokens import encodings
from mt3_events.tokens.note_codec import build_codec, first_id

# Examples hold 0.6 MB each by the time that seqio shuffles them.
_SHUFFLE_BUFFER = 512


def target_steps(options: TaskOptions) -> list[graph.Preprocessor]:
    """Returns the steps from a window's notes to its run-length encoded events."""
    codec, encoding = build_codec(options.vocab_config), encodings.get_encoding(options.encoding)
    return [
        preprocessors.notes_to_events_fn(
            codec, options.encoding, options.grouping, index_frames=False
        ),
        preprocessors.events_to_ids_fn(codec),
        preprocessors.encode_and_index_events_fn(codec),
        functools.partial(
            preprocessors.extract_target_sequence_with_indices,
            state_events_end_token=first_id(codec, "tie") if encoding.ties else None,
        ),
        _drop_indices,
        preprocessors.run_length_encode_shifts_fn(codec),
    ]


def state_step(options: TaskOptions) -> graph.Preprocessor:
    return preprocessors.remove_redundant_state_changes_fn(
        build_codec(options.vocab_config), state_change_event_types=["velocity", "program"]
    )


def make_task(
    name: str,
    source: seqio.DataSource,
    options: TaskOptions,
    training: bool,
    filters: Sequence[graph.Preprocessor] = (),
) -> TranscriptionTask:
    """`filters` work on the stored records."""
    codec = build_codec(options.vocab_config)
    encoding = encodings.get_encoding(options.encoding)
    first, mix = list(filters), []
    if isinstance(source, CorpusSource):
        first[:0] = [seqio.CacheDatasetPlaceholder(), source.refuse_stale_cache]
    if options.merges:
        first.append(functools.partial(_check_merges, merges=options.merges))
    if training:
        cut = functools.partial(windows.random_windows, changes=options.augmentation)
        too_long = "skip" if options.skip_too_long else "refuse"
        decibels = options.augmentation.gain_db
        mix = gain = [gain_fn(decibels)] if decibels else []
        if most := options.max_examples_per_mix:
            # The first gain sets the balance. A mix is then divided by its peak.
            mix = [*gain, preprocessors.mix_examples_fn(codec, most, encoding.offsets), *gain]
    else:
        cut, too_long = functools.partial(windows.consecutive_segments, codec=codec), "pass"
    metrics = functools.partial(
        evaluation.transcription_metrics, codec=codec, encoding=options.encoding
    )
    task = TranscriptionTask(
        name,
        source=source,
        output_features={
            "inputs": seqio.ContinuousFeature(dtype=tf.float32, rank=2),
            "targets": seqio.Feature(vocabulary_for(options.vocab_config, options.merges)),
        },
        preprocessors=[
            *first,
            cut,
            *target_steps(options),
            *mix,
            state_step(options),
            _tokenize,
            LengthGuard(name, too_long),
            _mark_frames if options.raw_frames else preprocessors.compute_spectrograms,
        ],
        postprocess_fn=None if training else evaluation.postprocess,
        metric_fns=[] if training else [metrics],
        shuffle_buffer_size=_SHUFFLE_BUFFER,
    )
    task.options = options
    return task


def _check_merges(
    dataset: tf.data.Dataset, sequence_length: windows.Lengths, merges: EventMerges
) -> tf.data.Dataset:
    merges.check(merges.vocab_config, windows.window_frames(sequence_length))
    return dataset


@graph.preprocessor
def _tokenize(example: graph.Example, output_features: Mapping[str, Any]) -> graph.Example:
    """As seqio's `tokenize_and_append_eos`, whose ragged EOS costs as much as all token steps."""
    example = dict(seqio.preprocessors.tokenize_impl(example, output_features, False))
    for key, feature in output_features.items():
        if feature.add_eos and key in example:
            example[key] = tf.concat([example[key], [feature.vocabulary.eos_id]], 0)
    return example


@graph.preprocessor
def _mark_frames(example: graph.Example) -> graph.Example:
    """Ends each frame with a 1, by which a model tells silence from seqio's padding."""
    frames = example["inputs"]
    return example | {"inputs": tf.concat([frames, tf.ones([tf.shape(frames)[0], 1])], 1)}


@graph.preprocessor
def _drop_indices(example: graph.Example) -> graph.Example:
    used = ("_indices", "state_events", "ends_piece")
    return {key: value for key, value in example.items() if not key.endswith(used)}
