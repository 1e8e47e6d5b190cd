"""MT3's transcription scores. Imports no TensorFlow."""

from mt3_events.metrics.scores import mean_scores, score_notes

__all__ = ["mean_scores", "score_notes"]
