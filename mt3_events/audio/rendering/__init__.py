"""Gives sound to notes, with FluidSynth and soundfonts."""
