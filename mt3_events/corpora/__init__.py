"""Finds the pieces in a folder and decides what becomes of each. No TensorFlow."""
