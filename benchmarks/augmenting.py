"""Times an example with the preset `recording`, beside a plain one."""

import contextlib
import sys
import tempfile

from benchmarks import streams, timing


def compare(corpus):
    from mt3_events.datasets import CorpusConfig, Mt3Corpus

    with tempfile.TemporaryDirectory() as data_dir:
        with contextlib.redirect_stdout(sys.stderr):
            Mt3Corpus.build(corpus, CorpusConfig(name=streams.DATASET), data_dir)
        for name, stream in {"seqio": streams.ours, "`Examples`": streams.ours_by_index}.items():
            timing.compare(
                f"A plain example from {name}, against one with the preset `recording`",
                timing.Apart(stream, data_dir, augmentation="recording"),
                timing.Apart(stream, data_dir),
            )
