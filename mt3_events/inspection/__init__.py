"""Looks into a task: one example as text, picture, audio and MIDI, and the targets' lengths."""
