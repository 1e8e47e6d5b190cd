"""The TFDS builders. Importing this registers them, as `tfds build --imports` needs."""

from mt3_events.datasets.corpus import CorpusConfig, Mt3Corpus
from mt3_events.datasets.text import DedupText, DedupTextConfig

__all__ = ["CorpusConfig", "DedupText", "DedupTextConfig", "Mt3Corpus"]
