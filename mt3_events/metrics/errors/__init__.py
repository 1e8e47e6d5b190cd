"""What a transcription gets wrong: the kind of each error, and where the errors lie."""
