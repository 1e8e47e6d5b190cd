"""The stream of examples, as a function of the data, the settings, the seed and the index."""
