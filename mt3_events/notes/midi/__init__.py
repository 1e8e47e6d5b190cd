"""Reads and writes MIDI files.

`reader` and `writer` are the ways in. Reading goes through these steps:

1. `midi_parser` turns the file's bytes into `messages`, with `track_stream` and `sysex`.
2. `tempo_map` gives each message its time in seconds.
3. `note_pairs` finds the message that ends each note.
4. `track_parts` finds the program changes and pedal moves that act on each note.
5. `channels` finds which notes are drum hits, and which are transposed.
"""
