"""Learns BPE merges of event ids.

The learning is done by `tokenizers`, which works on text. So each event is spelt as one letter.
"""

import json
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.base.errors import InputError
from mt3_events.bpe.growing_vocabulary import GrowingVocabulary, Pair
from mt3_events.tokens.merges import MAX_RUN, EventMerges, free_ids
from mt3_events.tokens.note_codec import ONE_BIN, VocabularyConfig, build_codec

_FIRST_LETTER = 0x4E00  # The Chinese characters: a long block of Unicode with no special codes.


def learn_merges(
    segments: Iterable[ArrayLike],
    vocab_config: VocabularyConfig = ONE_BIN,
    segment_frames: int = 256,
    num_merges: int | None = None,
) -> EventMerges:
    """Learns which runs of events to write as one token, so that targets become shorter.

    A merged token stands for up to five events. It takes the id of a shift that is too long to
    occur in a segment, so the vocabulary keeps its size and every other id keeps its meaning.

    Args:
        segments: The event ids of each segment of the training pieces, each an integer array
            [events] such as `encode` returns.
        vocab_config: The vocabulary that the segments were encoded with.
        segment_frames: The length of the longest segments that the merges will be used with, in
            frames of 8 ms. Longer segments leave fewer ids free.
        num_merges: How many merges to learn. By default, learning goes on until no id is free or
            no pair occurs twice.

    Returns:
        The merges, which can encode and decode event ids and be saved to a file.

    Raises:
        InputError: There are too few free ids or repeated pairs for `num_merges`, or for one merge,
            or a segment holds an id that a segment of `segment_frames` frames cannot.

    Example:
        >>> import mt3_events as me
        >>> from mt3_events import bpe
        >>> config = me.VocabularyConfig(num_velocity_bins=1)
        >>> notes = me.read_midi("music/train/piece_00.mid")
        >>> segments = me.encode(notes, me.build_codec(config))
        >>> merges = bpe.learn_merges(segments, config, num_merges=5)
        >>> shorter = merges.encode(segments[0])
        >>> len(shorter) < len(segments[0])
        True
        >>> merges.decode(shorter).tolist() == segments[0].tolist()
        True
    """
    free = free_ids(vocab_config, segment_frames)
    max_merges = len(free) if num_merges is None else num_merges
    if len(free) == 0 or not 0 <= max_merges <= len(free):
        raise InputError(f"Segments of {segment_frames} frames leave ids for {len(free)} merges")

    num_events = build_codec(vocab_config).num_classes
    letters = [chr(_FIRST_LETTER + event) for event in range(num_events)]
    texts = []
    for segment in segments:
        events = np.asarray(segment, np.int64)
        is_free = (events >= free.start) & (events < free.stop)
        if ((events < 0) | (events >= num_events) | is_free).any():
            raise InputError(f"A segment holds an id that none of {segment_frames} frames can")
        texts.append(_spell(events))

    grown = GrowingVocabulary({letter: event for event, letter in enumerate(letters)}, merges=[])
    for pair in _train(texts, letters, max_merges):
        # Two pairs can spell the same run, which needs only one id.
        if grown.joined(pair) not in grown.new_tokens:
            grown.add_merge(pair)
    num_learnt = len(grown.new_tokens)
    if num_learnt == 0 or (num_merges is not None and num_learnt < num_merges):
        raise InputError(f"The pieces have repeated pairs for only {num_learnt} merges")

    # From the longest shift down, so that few merges would leave room for longer segments.
    grown.reuse_ids([letters[event] for event in reversed(free)])
    ids = grown.vocab
    merges = tuple((ids[left + right], ids[left], ids[right]) for left, right in grown.merges)
    return EventMerges(vocab_config, segment_frames, merges)


def _spell(events: np.ndarray) -> str:
    """Returns a letter for each event. UTF-32 is a list of code points, so no loop is needed."""
    return (events + _FIRST_LETTER).astype("<u4").tobytes().decode("utf-32-le")


def _train(texts: list[str], letters: list[str], max_merges: int) -> list[Pair]:
    """Returns the merges that `tokenizers` learns from the texts, in the order of their ranks."""
    import tokenizers

    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=len(letters) + max_merges,
        min_frequency=2,
        initial_alphabet=letters,
        max_token_length=MAX_RUN + 1,  # This limit is exclusive.
        show_progress=False,
    )
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.train_from_iterator(texts, trainer)
    model = json.loads(tokenizer.to_str())["model"]
    return [(left, right) for left, right in model["merges"]]
