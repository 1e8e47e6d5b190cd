"""Tells copies from pieces that only have a stock accompaniment or passage in common.

Whatever it is made of, a piece is a *copy* if nearly all that its tracks play is in the other
piece, or much of its whole texture. Any other pair needs evidence. Two kinds of window are weak:

- a *commonplace* is in many pieces that are no copies of each other. It counts only as their tune.
- a *loop* is played several times in a row by some piece. It counts only among much else.

Evidence is measured in different *steps*, which are two consecutive tokens (see `chord_tokens`), so
that playing a figure again, or on another chord, adds little.

`compositions` has its own test for plain music. It sees no rhythm and weighs whole voices, so in
place of this one it would miss short excerpts and quotations.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from mt3_events.base import array_runs, spans
from mt3_events.curation.copies import chord_tokens
from mt3_events.curation.copies.chord_tokens import CONTEXT, ChordTokens
from mt3_events.curation.copies.shared_windows import SharedWindows
from mt3_events.curation.linked_groups import group_leaders
from mt3_events.dedup.hashing import window_hashes

_PHRASE_TOKENS = 4
_COPY_PHRASES = 0.8  # Of the different phrases of a piece's tracks.
_COPY_TEXTURE = 1 / 3  # Of the notes of all its tracks together.
_SAME_TUNE = 0.5  # Of the highest track.

_MANY_PIECES = 6
_LONGEST_LOOP = 64  # Chords.
_LOOP_TIMES = 3

# An arpeggio or a walking bass has about 20 steps, whichever chords it follows.
_STEPS_WITH_LOOPS = 40
_STEPS_WITHOUT_LOOPS = 32
_STEPS_OF_FIGURES = 24  # Of several tracks together.
_STEPS_OF_A_FIGURE = 9  # Held chords and a bass of roots have fewer.
# Fewer steps are evidence if this share of them is in the piece at most so many times.
_RARE_SHARE = 2 / 3
_RARE_TIMES = 3


def genuine_pairs(
    covered: Mapping[tuple[int, int], np.ndarray],
    equal_pairs: Iterable[tuple[int, int]],
    pieces: Sequence[ChordTokens],
    windows: SharedWindows,
    least_share: float,
) -> list[tuple[int, int]]:
    """Sifts the pairs of pieces that have enough windows in common.

    Args:
        covered: For each pair, both ways round, the spans of the first piece's chords that the
            second has too.
        equal_pairs: The pieces that are equal as wholes.
        pieces: The tokens of each piece.
        windows: The windows that they share.
        least_share: The share of a piece's notes that evidence of few steps must cover.

    Returns:
        The pairs that share more than stock, the earlier piece first.
    """

    def is_copy(piece: int, other: int) -> bool:
        return _is_copy(pieces[piece], pieces[other], covered[piece, other])

    pairs = [(a, b) for a, b in covered if a < b]
    copies = {(a, b) for a, b in pairs if is_copy(a, b) or is_copy(b, a)}
    if len(copies) == len(pairs):
        return pairs

    piece_of_window = np.repeat(np.arange(len(pieces)), np.diff(windows.piece_edges))
    group_of_piece = np.array(group_leaders(len(pieces), [*copies, *equal_pairs]))
    is_commonplace = _commonplaces(windows, group_of_piece[piece_of_window])
    is_loop = _loops(windows, piece_of_window)

    def has_evidence(piece: int, other: int) -> bool:
        music = pieces[piece]
        starts, motifs = windows.of_piece(piece)
        _, other_motifs = windows.of_piece(other)
        counts = np.isin(motifs, other_motifs)
        counts &= _in_telling_voices(music, covered[piece, other], starts)
        counts &= ~is_commonplace[motifs] | _in_shared_tune(music, covered[piece, other], starts)
        if len(np.unique(_steps_in(music, starts[counts]))) >= _STEPS_WITH_LOOPS:
            return True
        if counts.any() and _has_several_figures(music, pieces[other]):
            return True
        return _is_own_music(music, starts[counts & ~is_loop[motifs]], least_share)

    return [
        (a, b) for a, b in pairs if (a, b) in copies or has_evidence(a, b) or has_evidence(b, a)
    ]


def _is_copy(music: ChordTokens, other: ChordTokens, covered: np.ndarray) -> bool:
    # Phrases are compared directly, since they also tell of tracks too plain to be searched.
    other_phrases = _phrases(other.tokens)
    if _share_among(music.tokens[: music.joint], other_phrases) >= _COPY_PHRASES:
        return True
    texture = np.arange(music.joint if _has_tracks(music) else 0, len(music.tokens))
    if np.average(spans.contain(covered, texture), weights=music.weights[texture]) < _COPY_TEXTURE:
        return False
    # Under a slow tune, the texture is mostly the accompaniment's.
    if _has_tracks(music) and _has_tracks(other):
        first, stop = music.tracks[0]
        return _share_among(music.tokens[first:stop], other_phrases) >= _COPY_TEXTURE
    return True


def _has_tracks(music: ChordTokens) -> bool:
    """Returns whether a piece has several tracks, and so a joint voice."""
    return music.joint < len(music.tokens)


def _phrases(tokens: np.ndarray) -> np.ndarray:
    """Returns a hash of each few consecutive tokens. Fewer than that are one phrase."""
    return window_hashes(tokens, min(_PHRASE_TOKENS, len(tokens)))


def _share_among(tokens: np.ndarray, phrases: np.ndarray) -> float:
    """Returns the share of the tokens' different phrases that are among these."""
    return np.isin(np.unique(_phrases(tokens)), phrases).mean()


def _commonplaces(windows: SharedWindows, group_of_window: np.ndarray) -> np.ndarray:
    """Marks the motifs that many groups of copies hold."""
    num_groups = group_of_window.max() + 1
    holdings = np.sort(windows.motifs * num_groups + group_of_window)
    motifs = holdings[array_runs.opens_run(holdings)] // num_groups
    return np.bincount(motifs, minlength=len(windows.motifs)) >= _MANY_PIECES


def _loops(windows: SharedWindows, piece_of_window: np.ndarray) -> np.ndarray:
    """Marks the motifs that recur at short distances within one piece."""
    order = np.argsort(windows.motifs, kind="stable")
    first = order[: 1 - _LOOP_TIMES]
    last = order[_LOOP_TIMES - 1 :]
    recurs = (
        (windows.motifs[first] == windows.motifs[last])
        & (piece_of_window[first] == piece_of_window[last])
        & (windows.places[last] - windows.places[first] <= (_LOOP_TIMES - 1) * _LONGEST_LOOP)
    )
    is_loop = np.zeros(len(windows.motifs), bool)
    is_loop[windows.motifs[first[recurs]]] = True
    return is_loop


def _in_telling_voices(music: ChordTokens, covered: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Marks the windows in the tracks, or those in the joint voice if far more is shared there.

    Otherwise the joint voice only repeats the tracks, where no tune hides them.
    """
    notes = chord_tokens.notes_in(covered, music.weights)
    in_joint_voice = covered[:, 0] >= music.joint
    if notes[in_joint_voice].sum() > 2 * notes[~in_joint_voice].sum():
        return starts >= music.joint
    return starts < music.joint


def _in_shared_tune(music: ChordTokens, covered: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Marks the windows in the highest track, if most of it is shared, as in two arrangements."""
    first, stop = music.tracks[0]
    is_shared = spans.contain(covered, np.arange(first, stop)).mean() >= _SAME_TUNE
    return is_shared & (starts >= first) & (starts < stop)


def _has_several_figures(music: ChordTokens, other: ChordTokens) -> bool:
    """Returns whether two tracks or more, with different figures, are wholly in the other piece."""
    other_phrases = _phrases(other.tokens)
    steps = _steps(music)
    figures = []
    for first, stop in music.tracks:
        track_steps = np.unique(steps[first + CONTEXT + 1 : stop])
        share = _share_among(music.tokens[first:stop], other_phrases)
        if share >= _COPY_PHRASES and len(track_steps) >= _STEPS_OF_A_FIGURE:
            figures.append(track_steps)
    return len(figures) > 1 and len(np.unique(np.concatenate(figures))) >= _STEPS_OF_FIGURES


def _is_own_music(music: ChordTokens, starts: np.ndarray, least_share: float) -> bool:
    """Returns whether windows are varied, or else enough of the piece and none of its figures."""
    steps = _steps_in(music, starts)
    if len(np.unique(steps)) >= _STEPS_WITHOUT_LOOPS:
        return True
    if not len(starts):
        return False
    track_total, joint_total = music.totals
    total = joint_total if starts[0] >= music.joint else track_total
    notes = chord_tokens.notes_in(chord_tokens.covered_by(starts, starts + 1), music.weights).sum()
    all_steps, times = np.unique(_steps(music), return_counts=True)
    is_rare = np.isin(steps, all_steps[times <= _RARE_TIMES])
    return bool(notes >= least_share * total and is_rare.mean() >= _RARE_SHARE)


def _steps_in(music: ChordTokens, starts: np.ndarray) -> np.ndarray:
    """Returns the steps within the windows that start at these chords."""
    covered = chord_tokens.covered_by(starts, starts + 1)
    _, chords = array_runs.ranges(covered[:, 0] + CONTEXT + 1, covered[:, 1])
    return _steps(music)[chords]


def _steps(music: ChordTokens) -> np.ndarray:
    """Returns each chord's token and that of the chord before it, as one number."""
    tokens = music.tokens.astype(np.uint64)
    return np.roll(tokens, 1) << np.uint64(32) | tokens
