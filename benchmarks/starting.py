"""Times the first batch of a corpus of 1,000 hours, whose index lists a real one many times."""

import json
import math
import shutil
import tempfile
import time

import seqio

from benchmarks import streams
from mt3_events import sampling, tasks
from mt3_events.feature_converters import ContinuousInputsEncDecFeatureConverter
from mt3_events.stored import built, record_maps
from mt3_events.stored.checksums import file_checksum

HOURS = 1000
BATCH = 256


def figures(data_dir):
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(f"{data_dir}/{built.BUILDER_NAME}", f"{scratch}/{built.BUILDER_NAME}")
        _inflate(built.BuiltDataset.find(streams.DATASET, scratch))
        tasks.register(streams.DATASET, scratch)
        print(f"\n| First batch of {BATCH}, from {HOURS:,} hours | Seconds |\n|---|--:|")
        for name, first_batch in ("seqio", _from_seqio), ("`Examples`", _from_examples):
            for step in 0, 500_000:
                began = time.perf_counter()
                first_batch(step * BATCH)
                print(f"| {name}, at step {step:,} | {time.perf_counter() - began:.1f} |")


def _from_seqio(first_example):
    task = seqio.get_mixture_or_task(streams.TASK)
    rows = task.get_dataset(streams.LENGTHS, seed=1, num_epochs=None, first_example=first_example)
    next(iter(ContinuousInputsEncDecFeatureConverter()(rows, streams.LENGTHS).batch(BATCH)))


def _from_examples(first_example):
    examples = sampling.Examples(streams.TASK, seed=2)
    examples.collate(examples.__getitems__(range(first_example, first_example + BATCH)))


def _inflate(dataset):
    train = dataset.splits["train"]
    times = math.ceil(HOURS * 3600 / train["seconds"])
    index = dataset.folder / "pieces.json"
    entries = json.loads(index.read_text())
    copies = [entry | {"id": f"{n}/{entry['id']}"} for n in range(times) for entry in entries]
    index.write_text(json.dumps(copies))
    maps = dataset.folder / record_maps.FILE
    maps.write_bytes(maps.read_bytes() * times)
    for file in index, maps:
        dataset.metadata["files"][file.name] = file.stat().length
        dataset.metadata["checksums"][file.name] = file_checksum(file)
    train.update({key: train[key] * times for key in ("pieces", "records", "seconds")})
    (dataset.folder / built.METADATA_FILE).write_text(json.dumps(dataset.metadata))
