"""Moves the notes of a score to where a recording plays them."""
