"""Notes, their files and their events. Nothing here imports TensorFlow."""
