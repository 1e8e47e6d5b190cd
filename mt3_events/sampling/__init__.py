"""Examples by index, mixing, and batches by token budget. Imports no TensorFlow or PyTorch."""

from mt3_events.sampling.buckets import bucket_lengths
from mt3_events.sampling.examples import Examples
from mt3_events.sampling.records import Records
from mt3_events.sampling.samplers import RandomBatchSampler, TokenBudgetSampler
from mt3_events.sampling.segments import Segments
from mt3_events.sampling.views import concat, interleave, shuffled_concat, subset

__all__ = [
    "Examples",
    "RandomBatchSampler",
    "Records",
    "Segments",
    "TokenBudgetSampler",
    "bucket_lengths",
    "concat",
    "interleave",
    "shuffled_concat",
    "subset",
]
