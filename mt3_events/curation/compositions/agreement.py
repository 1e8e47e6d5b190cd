"""Decides whether two pieces are one composition, from their two signatures alone.

One pair of voices that go along together is enough, unless it is only a bass under two different
tunes. So are several tracks that each fall short. The shorter a match, the closer it must be.
"""

from mt3_events.curation.compositions.signatures import Signature
from mt3_events.curation.compositions.voice_matches import VoiceMatch, voice_matches
from mt3_events.curation.compositions.voices import FIRST_TRACK

# Any match must reach about half of the shorter voice, so that a quotation or a common opening
# links nothing. Most of the shared runs must be in order, which those of a stock figure are not.
_LEAST_SPREAD = 0.45
_LEAST_ORDER = 0.55
# Performances of the fastest and densest piano music have about a tenth of their runs in common.
_LEAST_SHARE = 0.05

# So many runs are enough. Two slow tunes over one figure reach about 70 by chance.
_AMPLE_RUNS = 110
# Fewer than so many never are: they are a phrase or two.
_FEWEST_RUNS = 20
# In between, the match must have this share and spread.
_CLOSE_SHARE = 0.5
_CLOSE_SPREAD = 0.7
# A voice that keeps to one figure shares much with any other that does, so it must be all but equal.
_EQUAL_SHARE = 0.9

# A track is a bass if its mean pitch is this far below another's, and below middle C.
_OCTAVE = 12
_MIDDLE_C = 60


def are_one_composition(one: Signature, other: Signature) -> bool:
    """Returns whether two pieces are performances or arrangements of one score, or one holds it."""
    matches = [match for match in voice_matches(one, other) if _goes_along(match)]
    for match in matches:
        voice, other_voice = match.voices
        if _is_bass(one, voice) or _is_bass(other, other_voice):
            continue
        is_figure = one.is_figure[voice] or other.is_figure[other_voice]
        if match.runs >= _AMPLE_RUNS or _is_close(match, is_figure):
            return True
    of_tracks = [match for match in matches if min(match.voices) >= FIRST_TRACK]
    return _add_up(of_tracks, side=0) and _add_up(of_tracks, side=1)


def _goes_along(match: VoiceMatch) -> bool:
    return (
        match.spread >= _LEAST_SPREAD
        and match.order >= _LEAST_ORDER
        and match.share >= _LEAST_SHARE
    )


def _is_close(match: VoiceMatch, is_figure: bool) -> bool:
    least_share = _EQUAL_SHARE if is_figure else _CLOSE_SHARE
    return match.runs >= _FEWEST_RUNS and match.share >= least_share and match.spread >= _CLOSE_SPREAD


def _is_bass(piece: Signature, voice: int) -> bool:
    if voice < FIRST_TRACK:
        return False
    highest = piece.heights[FIRST_TRACK:].max()
    return bool(piece.heights[voice] < min(highest - _OCTAVE, _MIDDLE_C))


def _add_up(matches: list[VoiceMatch], side: int) -> bool:
    """Returns whether several tracks of one of the two pieces have ample runs between them."""
    runs_by_voice: dict[int, float] = {}
    for match in matches:
        voice = match.voices[side]
        runs_by_voice[voice] = max(match.runs, runs_by_voice.get(voice, 0))
    return len(runs_by_voice) > 1 and sum(runs_by_voice.values()) >= _AMPLE_RUNS
