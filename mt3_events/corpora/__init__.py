"""Finds and reads the pieces of a corpus. Imports no TensorFlow."""

from mt3_events.corpora.layouts import register_layout
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source

__all__ = ["Listing", "Source", "register_layout"]
