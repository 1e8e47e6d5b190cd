"""Make a small corpus, build it and read training batches from it."""

import argparse
import contextlib
import pathlib
import tempfile
import time

from mt3_events.base.errors import InputError
from mt3_events.cli import startup
from mt3_events.corpora import synthetic

_TASK = "demo_notes_ties_vb1_train"
_LENGTHS = {"inputs": 256, "targets": 1024}
_BATCH, _BATCHES = 8, 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=pathlib.Path,
        metavar="DIR",
        help="a new or empty folder in which to keep the corpus, the dataset and a picture",
    )


def run(args: argparse.Namespace) -> None:
    if args.out and args.out.exists() and any(args.out.iterdir()):
        raise InputError(f"--out {args.out} is not empty; name a new folder")
    with contextlib.nullcontext(args.out) if args.out else tempfile.TemporaryDirectory() as folder:
        _demo(pathlib.Path(folder), keep=bool(args.out))


def _demo(root: pathlib.Path, keep: bool) -> None:
    print("1. Making 12 pieces, and planting a leak and a copy among them")
    synthetic.write_demo_corpus(root / "corpus")

    print("\n2. Building the dataset")
    startup.load_tensorflow()
    import seqio

    from mt3_events import tasks
    from mt3_events.datasets import corpus
    from mt3_events.feature_converters import ContinuousInputsEncDecFeatureConverter
    from mt3_events.pipeline import inspection

    corpus.Mt3Corpus.build(root / "corpus", corpus.CorpusConfig(name="demo"), root / "data")

    print(f"\n3. Reading batches of {_TASK}")
    tasks.register("demo", root / "data")
    converter = ContinuousInputsEncDecFeatureConverter()
    batches = iter(
        seqio.get_dataset(_TASK, _LENGTHS, converter, num_epochs=None, seed=0, batch_size=_BATCH)
    )
    for name, value in next(batches).items():
        print(f"{name:<22} {value.dtype.name:<8} {value.shape}")
    began = time.perf_counter()
    for _ in range(_BATCHES):
        next(batches)
    print(f"{_BATCH * _BATCHES / (time.perf_counter() - began):.0f} examples a second")

    print("\n4. Inspecting one example")
    print(inspection.inspect_task(inspection.find_task(_TASK), "train", root / "example.png"))
    if not keep:
        print("These files are temporary. To keep them: mt3-events demo --out DIR")
