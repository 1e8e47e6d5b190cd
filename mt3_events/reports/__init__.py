"""Pictures and summaries for people. No TensorFlow."""
