"""Reads and writes MIDI files.

`reader` and `writer` are the ways in. Reading goes through these steps:

1. `midi_parser` turns the file's bytes into `messages`, with `track_stream` and `sysex`.
2. `tempo_map` gives each message its time in seconds.
3. `note_pairs` finds the message that ends each note.
4. `channels` finds which notes are drum hits, and which are transposed.
5. `track_parts` finds the program of each note, and the other messages that act on it.
6. `note_ends` follows the pedal and the channel-mode messages.
7. `bends` counts the notes that a pitch bend takes off their pitch.

In writing, `channel_plan` chooses the channel of each note.
"""
