"""Grows BPE vocabularies without moving an id that a checkpoint relies on. No TensorFlow."""

from mt3_events.bpe.learning import learn_merges
from mt3_events.bpe.merged_rows import prepare_merged_rows
from mt3_events.bpe.words import add_words
from mt3_events.tokens.merges import EventMerges

__all__ = ["EventMerges", "add_words", "learn_merges", "prepare_merged_rows"]
