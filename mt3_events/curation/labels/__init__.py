"""Compares labels with their audio, with no trained model. `checking.py` is the way in."""
