"""Reading, rendering and the log-mel of audio. No TensorFlow."""
