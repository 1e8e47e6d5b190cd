"""Shows one example as text, picture, audio and MIDI, and an estimate beside its reference."""
