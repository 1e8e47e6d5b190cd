"""Scores `align` against true labels, beside synctoolbox if that is installed."""

import argparse
import collections
import importlib.util
import pathlib
import time

import numpy as np
import soxr

import mt3_events as me
from benchmarks import real_music, score_pairs
from mt3_events.base import spans, terminal
from mt3_events.curation.aligning.passages import SURE
from mt3_events.curation.labels.checking import check_labels
from mt3_events.metrics import score_notes

PEER_RATE = 50
SECONDS_CHECKED = 60


def by_synctoolbox(samples, score):
    """Its multi-scale warp on chroma and chroma onsets, with its default settings."""
    import pandas as pd
    from synctoolbox.dtw import mrmsdtw, utils
    from synctoolbox.feature import chroma, csv_tools, dlnco, pitch, pitch_onset

    audio = soxr.resample(samples, 16000, 22050)
    columns = {"start": score.start, "duration": score.end - score.start, "pitch": score.pitch}
    table = pd.DataFrame(columns | {"velocity": score.velocity, "instrument": "piano"})
    sides = [
        (pitch.audio_to_pitch_features(audio), pitch_onset.audio_to_pitch_onset_features(audio)),
        (
            csv_tools.df_to_pitch_features(table, PEER_RATE),
            csv_tools.df_to_pitch_onset_features(table),
        ),
    ]
    chromas = [chroma.quantize_chroma(chroma.pitch_to_chroma(pitches)) for pitches, _ in sides]
    onsets = [
        dlnco.pitch_onset_features_to_DLNCO(peaks, pitches.shape[1], PEER_RATE)
        for pitches, peaks in sides
    ]
    warp = mrmsdtw.sync_via_mrmsdtw(*chromas, *onsets, input_feature_rate=PEER_RATE)
    played, written = utils.make_path_strictly_monotonic(warp) / PEER_RATE
    start, end = np.interp([score.start, score.end], written, played)
    return score.replace(start=start, end=end)


def onset_scores(truth, estimate):
    scores = score_notes(truth, estimate)
    return scores["Onset F1"], scores["Onset precision"]


def timed(work, *arguments):
    began = time.process_time()
    return work(*arguments), time.process_time() - began


def measure(pairs, num_peer_pairs):
    found = collections.defaultdict(list)
    for number, (_, samples, score, truth) in enumerate(pairs):
        aligned, cpu = timed(me.align, samples, score)
        found["ours"].append((onset_scores(truth, aligned.notes)[0], len(samples) / 16000, cpu))
        sure = np.reshape(
            [each[:2] for each in aligned.passages if each.confidence >= SURE], (-1, 2)
        )
        notes = aligned.notes[spans.contain(spans.union(*sure.T), aligned.notes.start)]
        found["sure"].append((onset_scores(truth, notes)[1] * len(notes), len(notes), len(truth)))
        if number < num_peer_pairs:
            notes, cpu = timed(by_synctoolbox, samples, score)
            found["peer"].append((onset_scores(truth, notes)[0], len(samples) / 16000, cpu))

    f1, seconds, cpu = np.transpose(found["ours"])
    right, sure, total = np.sum(found["sure"], axis=0)
    cells = [
        len(f1),
        f"{f1.mean():.3f}",
        f"{sure / total:.0%}",
        f"{right / sure:.1%}" if sure else "-",
    ]
    cells.append(f"{seconds.sum() / cpu.sum():.0f}")
    if found["peer"]:
        their_f1, seconds, cpu = np.transpose(found["peer"])
        cells += [f"{f1[: len(their_f1)].mean():.3f}", f"{their_f1.mean():.3f}"]
        cells.append(f"{seconds.sum() / cpu.sum():.0f}")
    return list(map(str, cells))


def wandering(pairs):
    """Counts what the label check says of right labels, and of warped ones below an F1 of 0.6."""
    counts = collections.Counter()
    rng = np.random.default_rng(0)
    for _, samples, _, truth in pairs:
        samples = samples[: SECONDS_CHECKED * 16000]
        truth = truth[truth.start < SECONDS_CHECKED]
        kinds = [finding.kind for finding in check_labels(truth, samples) or ()]
        counts.update({"right": 1, "right, said to wander": "wander" in kinds})
        for crude in (score_pairs.wandering(truth, rng) for _ in range(3)):
            if onset_scores(truth, crude)[0] < 0.6:
                kinds = [finding.kind for finding in check_labels(crude, samples) or ()]
                counts.update({"warped": 1, "warped, said to wander": "wander" in kinds})
    return dict(counts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    real_music.add_arguments(parser)
    for flag in ("--piano", "--piano-scores", "--soundfont"):
        parser.add_argument(flag, type=pathlib.Path, required=True)
    parser.add_argument(
        "--peer-pairs", type=int, default=1000, help="of each set, the first so many"
    )
    args = parser.parse_args()
    num_peer_pairs = args.peer_pairs if importlib.util.find_spec("synctoolbox") else 0
    piano = (args.piano, args.piano_scores, args.soundfont)
    sets = {
        "Bach10": list(score_pairs.bach10(args.bach10, args.half)),
        "MAPS": list(score_pairs.maps(args.maps, args.half)),
        "MAPS with repeats": list(score_pairs.with_repeats(args.maps, args.half)),
        "Rendered piano": list(score_pairs.rendered_piano(*piano, args.half)),
    }
    if num_peer_pairs:
        by_synctoolbox(*sets["Bach10"][0][1:3])  # It compiles at its first call.
    titles = ["", "Pairs", "F1", "Sure", "Of those right", "Times real time"]
    titles += ["F1 on the peer's pairs", "Peer", "Its times real time"] * bool(num_peer_pairs)
    rows = [[name, *measure(pairs, num_peer_pairs)] for name, pairs in sets.items()]
    print(terminal.table(rows, titles))
    for name in ("Bach10", "MAPS", "Rendered piano"):
        print(name, wandering(sets[name]))
