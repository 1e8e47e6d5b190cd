"""What a transcription task is: its source, its preprocessors and its scores."""

import functools

import seqio
import tensorflow as tf

from mt3_events import preprocessors
from mt3_events.pipeline import evaluation
from mt3_events.pipeline.index_source import IndexSource
from mt3_events.pipeline.task import TranscriptionTask
from mt3_events.preprocessors.graph import with_arguments
from mt3_events.preprocessors.model_ids import handle_too_long_fn, prepend_request
from mt3_events.preprocessors.vocabulary.merged_vocabulary import vocabulary_for
from mt3_events.preprocessors.windows import read_windows_fn
from mt3_events.sampling.data_dirs import find_dataset
from mt3_events.sampling.stream.task_options import TaskOptions
from mt3_events.sampling.stream.task_streams import TaskStreams
from mt3_events.tokens.note_codec import first_id


def transcription_task(options: TaskOptions) -> TranscriptionTask:
    """Makes the task that the options describe. It is not yet registered."""
    streams = TaskStreams(options)
    tokens = options.token_format
    codec = tokens.codec
    further = tokens.event_encoding.event_types if tokens.event_encoding else ()
    held = [each.name for each in further if each.rest is not None and not each.per_program]

    # A step that this task does not need stands as None.
    steps = [
        read_windows_fn(streams),
        preprocessors.notes_to_events_fn(
            codec, tokens.encoding, tokens.grouping, index_frames=False
        ),
        preprocessors.events_to_ids_fn(codec),
        preprocessors.encode_and_index_events_fn(codec),
        with_arguments(
            preprocessors.extract_target_sequence_with_indices,
            state_events_end_token=first_id(codec, "tie") if tokens.ties else None,
        ),
        preprocessors.run_length_encode_shifts_fn(codec),
        preprocessors.merge_targets_fn(codec) if options.mixes else None,
        preprocessors.remove_redundant_state_changes_fn(
            codec, state_change_event_types=("velocity", "program", *held)
        ),
        None
        if options.raw_frames
        else with_arguments(
            preprocessors.compute_spectrograms, spectrogram_config=options.spectrogram_config
        ),
        preprocessors.tokenize_and_append_eos,
        prepend_request,
        handle_too_long_fn(streams),
    ]

    metrics = functools.partial(
        evaluation.transcription_metrics,
        codec=codec,
        encoding=tokens.encoding,
        heard_as=tokens.heard_as,
        flagged=lambda: find_dataset(options.prefix, options.data_dir).flagged_pieces(),
        aligned=lambda: find_dataset(options.prefix, options.data_dir).aligned_pieces(),
        left_out=streams.left_out,
    )
    return TranscriptionTask(
        options.name,
        source=IndexSource(streams),
        output_features={
            "inputs": seqio.ContinuousFeature(dtype=tf.float32, rank=2),
            "targets": seqio.Feature(vocabulary_for(tokens)),
        },
        preprocessors=[step for step in steps if step is not None],
        postprocess_fn=None if options.is_training else evaluation.postprocess,
        metric_fns=[] if options.is_training else [metrics],
        streams=streams,
    )
