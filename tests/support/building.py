"""Small corpora, and datasets built from them."""

import json
import subprocess
import sys
import zlib

import numpy as np
import soundfile

import mt3_events as me
from mt3_events.corpora import synthetic

BEAM = "runner=FnApiRunner,direct_num_workers=2,direct_running_mode=multi_processing"
LENGTHS = {"inputs": 256, "targets": 1024}


def piece(root, name, seed, **sound):
    """Writes a generated piece of two bars."""
    synthetic.write_piece(root / name, synthetic.compose(seed, bars=2), 16000, **sound)


def with_noise(root, name, notes, seconds):
    """Writes notes with 16-bit noise as their audio, and returns the samples."""
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    seed = zlib.crc32(f"{root.name}/{name}".encode())  # One recording in two pieces is a leak.
    samples = np.random.default_rng(seed).integers(-9000, 9000, int(seconds * 16000), np.int16)
    soundfile.write(root / f"{name}.wav", samples, 16000)
    me.write_midi(notes, root / f"{name}.mid")
    return samples / np.float32(32768)


def build(root, data_dir, name="mine", num_shards=None, **options):
    """Builds with the labels as they are, since the audio of many tests is only noise."""
    options = {"labels": "warn"} | options
    import tensorflow_datasets as tfds

    from mt3_events.datasets import CorpusConfig, Mt3Corpus
    from mt3_events.stored.built import BuiltDataset

    builder = Mt3Corpus(config=CorpusConfig(name=name, **options), data_dir=data_dir)
    config = tfds.download.DownloadConfig(manual_dir=root, num_shards=num_shards)
    builder.download_and_prepare(download_config=config)
    return BuiltDataset.find(name, data_dir)


def python(*arguments, **options):
    """Runs a new interpreter."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def tfds_build(builder, root, data_dir, config, *more):
    command = ["build", builder, "--imports", "mt3_events.datasets", "--config", json.dumps(config)]
    places = ["--manual_dir", root, "--data_dir", data_dir]
    return python("-m", "tensorflow_datasets.scripts.cli.main", *command, *places, *more)
