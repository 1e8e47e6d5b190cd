"""Notes, the files that hold them, and steps on them. Nothing here imports TensorFlow."""
