"""Removes repeated passages from collections of documents. No TensorFlow."""
