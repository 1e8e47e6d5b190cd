"""Finds repeated passages exactly, in text or any other integers. No TensorFlow."""

from mt3_events.dedup.repeats import find_overlap, find_repeats

__all__ = ["find_overlap", "find_repeats"]
