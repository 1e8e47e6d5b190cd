"""Finds the pieces that are performances or arrangements of one composition, from their notes."""
