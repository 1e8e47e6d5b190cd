"""The TFDS builders. Importing this registers them, as `tfds build --imports` needs."""

from mt3_events.datasets.corpus import CorpusConfig, Mt3Corpus

__all__ = ["CorpusConfig", "Mt3Corpus"]
