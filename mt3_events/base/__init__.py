"""What every folder may use: errors, files, workers and steps on arrays."""
