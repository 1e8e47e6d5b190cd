"""Decides whether two pieces are one composition, from their two run samples alone.

One pair of voices that go along together is enough, unless it is only a bass under two different
tunes. So are several tracks that each fall short. The shorter a match, the closer it must be.
"""

from mt3_events.curation.compositions.interval_runs import LOOP_RUNS
from mt3_events.curation.compositions.run_samples import RunSample
from mt3_events.curation.compositions.voice_matches import VoiceMatch, measure, shared_runs
from mt3_events.curation.compositions.voices import FIRST_TRACK, TEXTURE

# Any match must reach nearly half of the shorter voice, so that a quotation or a common opening
# links nothing.
_LEAST_SPREAD = 0.4
# Performances of the fastest and densest piano music have little more than this in common.
_LEAST_SHARE = 0.04
# Two voices that keep to one figure share many runs, but in no order. Other voices may have their
# sections in another order.
_LEAST_ORDER_OF_FIGURES = 0.55
_LEAST_ORDER = 0.3

# So many runs are enough. Two slow tunes reach about 70 through 32 bars of a common bass, and about
# 130 by chance over a common figure.
_AMPLE_RUNS = 85
_AMPLE_RUNS_OF_FIGURES = 160
_AMPLE_RUNS_OF_TRACKS = 110  # Between them. Two loops that are heard only twice stay below it.
# Fewer than so many never are: they are a phrase or two.
_FEWEST_RUNS = 20
# In between, the share that is needed depends on how much of the voice may be stock.
_SHARE_OF_A_TUNE = 0.28
_SHARE_WITH_ACCOMPANIMENT = 0.5
_SHARE_OF_A_FIGURE = 0.85

# A track is a bass if its mean pitch is this far below another's, and below middle C.
_OCTAVE = 12
_MIDDLE_C = 60


def are_one_composition(one: RunSample, other: RunSample) -> bool:
    """Returns whether two pieces are performances or arrangements of one score, or one holds it."""
    all_shared = shared_runs(one, other)
    track_pairs = [shared.voices for shared in all_shared if _are_tracks(shared.voices)]
    if len(track_pairs) == 1 and _are_basses(one, other, track_pairs[0]):
        # The bass alone explains much of what the textures share.
        textures = [shared for shared in all_shared if shared.voices == (TEXTURE, TEXTURE)]
        return any(_is_all_but_equal(measure(one, other, shared)) for shared in textures)

    of_tracks = []
    for shared in all_shared:
        match = measure(one, other, shared)
        if not _goes_along(match):
            continue
        if _is_enough(one, other, match):
            return True
        if _are_tracks(match.voices):
            of_tracks.append(match)
    return _add_up(of_tracks, side=0) and _add_up(of_tracks, side=1)


def _are_tracks(voices: tuple[int, int]) -> bool:
    return min(voices) >= FIRST_TRACK


def _is_bass(piece: RunSample, voice: int) -> bool:
    """Returns whether a voice is a low track that lies far below one with a tune of its own."""
    if voice < FIRST_TRACK:
        return False
    tracks_with_runs = piece.voice[piece.voice >= FIRST_TRACK]
    highest = piece.heights[tracks_with_runs].max()
    return bool(piece.heights[voice] < min(highest - _OCTAVE, _MIDDLE_C))


def _are_basses(one: RunSample, other: RunSample, voices: tuple[int, int]) -> bool:
    return _is_bass(one, voices[0]) and _is_bass(other, voices[1])


def _goes_along(match: VoiceMatch) -> bool:
    least_order = _LEAST_ORDER_OF_FIGURES if match.is_figure else _LEAST_ORDER
    return (
        match.spread >= _LEAST_SPREAD and match.share >= _LEAST_SHARE and match.order >= least_order
    )


def _is_enough(one: RunSample, other: RunSample, match: VoiceMatch) -> bool:
    """Returns whether a match links two pieces with no help from other voices."""
    if match.runs < _FEWEST_RUNS or _are_basses(one, other, match.voices):
        return False
    if match.is_figure:
        return _is_all_but_equal(match) or match.runs >= _AMPLE_RUNS_OF_FIGURES
    if match.runs >= _AMPLE_RUNS:
        return True
    has_track = max(match.voices) >= FIRST_TRACK
    has_bass = _is_bass(one, match.voices[0]) or _is_bass(other, match.voices[1])
    is_tune = has_track and not has_bass
    return match.share >= (_SHARE_OF_A_TUNE if is_tune else _SHARE_WITH_ACCOMPANIMENT)


def _is_all_but_equal(match: VoiceMatch) -> bool:
    return match.runs >= LOOP_RUNS and match.share >= _SHARE_OF_A_FIGURE


def _add_up(matches: list[VoiceMatch], side: int) -> bool:
    """Returns whether several tracks of one of the two pieces have ample runs between them."""
    runs_by_voice: dict[int, float] = {}
    for match in matches:
        voice = match.voices[side]
        runs_by_voice[voice] = max(match.runs, runs_by_voice.get(voice, 0))
    return len(runs_by_voice) > 1 and sum(runs_by_voice.values()) >= _AMPLE_RUNS_OF_TRACKS
