"""Measures the search for shared sound: what it finds, what it links falsely, and its speed.

    python -m benchmarks.recordings --distinct FOLDER... --parts FOLDER...

No two files of a `--distinct` folder share sound. A `--parts` folder has a subfolder for each mix,
with a file for each of its parts.
"""

import argparse
import io
import pathlib
import time

import numpy as np
import soundfile
import soxr

import mt3_events as me
from mt3_events.audio.audio_files import read_audio_bytes
from mt3_events.audio.fingerprints import FRAMES_PER_SECOND, fingerprint
from mt3_events.audio.samples import summed
from mt3_events.base import spans
from mt3_events.curation.recordings.matching import find_shared
from mt3_events.parallel.workers import Workers

RATE = 16000


def as_mp3(samples, rng):
    file = io.BytesIO()
    # At 44.1 kHz this level is 64 kbit/s.
    options = {"format": "MP3", "bitrate_mode": "CONSTANT", "compression_level": 0.89}
    soundfile.write(file, soxr.resample(samples, RATE, 44100), 44100, **options)
    return read_audio_bytes(io.BytesIO(file.getvalue()), "a.mp3")


def with_noise(samples, rng):
    return samples + rng.normal(0, samples.std() / 10, len(samples)).astype(np.float32)


CHANGES = {
    "another start": lambda samples, rng: samples,
    "gain": lambda samples, rng: np.rint(samples / abs(samples).max() * 1000) / 32768,
    "11 kHz": lambda samples, rng: soxr.resample(soxr.resample(samples, RATE, 11025), 11025, RATE),
    "MP3": as_mp3,
    "noise": with_noise,
}


def read_folder(folder):
    return [me.read_audio(path) for path in sorted(folder.iterdir())]


def excerpt(samples, rng):
    """Ten seconds that are not silent."""
    while True:
        part = samples[rng.integers(len(samples) - 10 * RATE) :][: 10 * RATE]
        if (abs(part).reshape(10, -1).max(axis=1) > abs(samples).max() / 100).sum() >= 8:
            return part


def found_shares(references, queries, originals):
    """For each query, the share of its sound that is found in its own original."""
    prints = [*references, *queries]
    sides = [True] * len(references) + [False] * len(queries)
    shares = np.zeros(len(queries))
    with Workers() as pool:
        for reference, number, _, heard in find_shared(prints, sides, sides, pool):
            query = number - len(references)
            if reference == originals[query]:
                seconds = queries[query].strong().frames / FRAMES_PER_SECOND
                shares[query] = spans.contain(heard, seconds).mean()
    return shares


def false_loss(prints):
    """The share of train that is lost if every fifth recording is in test, over five splits."""
    with Workers() as pool:
        pairs = find_shared(prints, range(len(prints)), [True] * len(prints), pool)
    lost = 0
    for test in range(5):
        masks = [np.zeros(each.num_frames, bool) for each in prints]
        for one, other, *heard in pairs:
            for number, partner, seconds in zip((one, other), (other, one), heard, strict=True):
                if number % 5 != test and partner % 5 == test:
                    for first, stop in (seconds * FRAMES_PER_SECOND).astype(int):
                        masks[number][first:stop] = True
        lost += np.concatenate(masks).mean()
    return [pair[:2] for pair in pairs], lost / 4


def measure_distinct(folder, rng):
    recordings = read_folder(folder)
    start = time.process_time()
    prints = list(map(fingerprint, recordings))
    pairs, lost = false_loss(prints)
    speed = sum(map(len, recordings)) / RATE / (time.process_time() - start)
    print(f"{folder.name}: {len(prints)} recordings, {speed:.0f} times real time")
    print(f"  falsely lost: {lost:.2%}, in the pairs {pairs}")
    originals = [number for number, each in enumerate(recordings) if len(each) > 11 * RATE]
    for name, change in CHANGES.items():
        copies = [change(excerpt(recordings[number], rng), rng) for number in originals]
        shares = found_shares(prints, list(map(fingerprint, copies)), originals)
        print(f"  excerpts of 10 s, {name}: {(shares > 0.5).sum()} of {len(shares)}")


def measure_parts(folder):
    mixes = [read_folder(mix) for mix in sorted(folder.iterdir())]
    originals = [number for number, parts in enumerate(mixes) for _ in parts]
    prints = [fingerprint(summed(parts)) for parts in mixes]
    for name, cut in {"whole": 0, "without their first second": RATE + 77}.items():
        stems = [fingerprint(part[cut:]) for parts in mixes for part in parts]
        shares = found_shares(prints, stems, originals)
        print(f"{folder.name}, {name}: {(shares > 0.5).sum()} of {len(shares)} are found")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--distinct", nargs="*", type=pathlib.Path, default=[])
    parser.add_argument("--parts", nargs="*", type=pathlib.Path, default=[])
    arguments = parser.parse_args()
    for folder in arguments.distinct:
        measure_distinct(folder, np.random.default_rng(0))
    for folder in arguments.parts:
        measure_parts(folder)
