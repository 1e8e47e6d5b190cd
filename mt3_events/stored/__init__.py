"""A built dataset's folder: finding, replacing and reading it without TensorFlow."""
