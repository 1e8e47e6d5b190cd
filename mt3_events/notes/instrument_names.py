"""The programs that instruments' names stand for: General MIDI's, and plain words."""

import re

# General MIDI's 128 instruments, a class of eight at a time.
_BY_CLASS = (
    "Acoustic Grand Piano, Bright Acoustic Piano, Electric Grand Piano, Honky-tonk Piano, "
    "Electric Piano 1, Electric Piano 2, Harpsichord, Clavinet",
    "Celesta, Glockenspiel, Music Box, Vibraphone, Marimba, Xylophone, Tubular Bells, Dulcimer",
    "Drawbar Organ, Percussive Organ, Rock Organ, Church Organ, Reed Organ, Accordion, Harmonica, "
    "Tango Accordion",
    "Acoustic Guitar (nylon), Acoustic Guitar (steel), Electric Guitar (jazz), "
    "Electric Guitar (clean), Electric Guitar (muted), Overdriven Guitar, Distortion Guitar, "
    "Guitar Harmonics",
    "Acoustic Bass, Electric Bass (finger), Electric Bass (pick), Fretless Bass, Slap Bass 1, "
    "Slap Bass 2, Synth Bass 1, Synth Bass 2",
    "Violin, Viola, Cello, Contrabass, Tremolo Strings, Pizzicato Strings, Orchestral Harp, "
    "Timpani",
    "String Ensemble 1, String Ensemble 2, Synth Strings 1, Synth Strings 2, Choir Aahs, "
    "Voice Oohs, Synth Voice, Orchestra Hit",
    "Trumpet, Trombone, Tuba, Muted Trumpet, French Horn, Brass Section, Synth Brass 1, "
    "Synth Brass 2",
    "Soprano Sax, Alto Sax, Tenor Sax, Baritone Sax, Oboe, English Horn, Bassoon, Clarinet",
    "Piccolo, Flute, Recorder, Pan Flute, Blown Bottle, Shakuhachi, Whistle, Ocarina",
    "Lead 1 (square), Lead 2 (sawtooth), Lead 3 (calliope), Lead 4 (chiff), Lead 5 (charang), "
    "Lead 6 (voice), Lead 7 (fifths), Lead 8 (bass + lead)",
    "Pad 1 (new age), Pad 2 (warm), Pad 3 (polysynth), Pad 4 (choir), Pad 5 (bowed), "
    "Pad 6 (metallic), Pad 7 (halo), Pad 8 (sweep)",
    "FX 1 (rain), FX 2 (soundtrack), FX 3 (crystal), FX 4 (atmosphere), FX 5 (brightness), "
    "FX 6 (goblins), FX 7 (echoes), FX 8 (sci-fi)",
    "Sitar, Banjo, Shamisen, Koto, Kalimba, Bagpipe, Fiddle, Shanai",
    "Tinkle Bell, Agogo, Steel Drums, Woodblock, Taiko Drum, Melodic Tom, Synth Drum, "
    "Reverse Cymbal",
    "Guitar Fret Noise, Breath Noise, Seashore, Bird Tweet, Telephone Ring, Helicopter, Applause, "
    "Gunshot",
)
PROGRAM_NAMES = tuple(", ".join(_BY_CLASS).split(", "))
DRUMS = len(PROGRAM_NAMES)

_PLAIN_WORDS = {
    0: "piano, grand piano, acoustic piano",
    4: "electric piano, rhodes",
    7: "clavi",
    16: "organ",
    24: "guitar, acoustic guitar, classical guitar",
    27: "electric guitar",
    33: "bass, electric bass, bass guitar",
    38: "synth bass",
    42: "violoncello",
    43: "double bass",
    46: "harp",
    48: "strings, string ensemble",
    52: "voice, vocal, vocals, singing, choir",
    54: "synth choir",
    60: "horn",
    61: "brass",
    64: "soprano saxophone",
    65: "sax, saxophone, alto saxophone",
    66: "tenor saxophone",
    67: "baritone saxophone",
    69: "cor anglais",
    DRUMS: "drum, drums, drum kit, drum set, percussion",
}


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


_PROGRAMS = {_letters(name): program for program, name in enumerate(PROGRAM_NAMES)} | {
    _letters(word): program for program, words in _PLAIN_WORDS.items() for word in words.split(",")
}


def name_of(instrument: int) -> str:
    """Returns General MIDI's name of a program, or `Drums` for `DRUMS`."""
    return "Drums" if instrument == DRUMS else PROGRAM_NAMES[instrument]


def program_named(name: str) -> int | None:
    """Returns the program of a name in any spelling, `DRUMS` for a kit, or None."""
    return _PROGRAMS.get(_letters(name))
