"""The token format: notes to and from events. No TensorFlow."""
