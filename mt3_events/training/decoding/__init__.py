"""Decoding with a trained model. It needs JAX, and neither T5X nor TensorFlow."""
