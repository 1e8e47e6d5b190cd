"""The random changes to a training example. No TensorFlow."""
