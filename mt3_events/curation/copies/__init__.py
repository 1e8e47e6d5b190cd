"""Finds the pieces that share notes or a recording. `pairs.py` is the way in."""
