"""Make a small corpus, build it and read training batches from it."""

import argparse
import pathlib
import tempfile
import time

from mt3_events.base import terminal
from mt3_events.base.errors import InputError
from mt3_events.cli import startup
from mt3_events.corpora import synthetic
from mt3_events.files import atomic

_TASK = "demo_notes_ties_vb1_train"
_LENGTHS = {"inputs": 256, "targets": 1024}
_BATCH_SIZE = 8
_TIMED_BATCHES = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "--out",
        type=pathlib.Path,
        metavar="DIR",
        help="a new or empty folder in which to keep the corpus, the dataset and a picture",
    )


def run(args: argparse.Namespace) -> None:
    """Runs the demo in `--out`, or in a temporary folder."""
    if args.out is None:
        with tempfile.TemporaryDirectory() as folder:
            _demo(pathlib.Path(folder))
        print("These files are temporary. To keep them: mt3-events demo --out DIR")
    elif args.out.is_file() or (args.out.exists() and any(args.out.iterdir())):
        raise InputError(f"--out {args.out} is not empty; name a new folder")
    else:
        _demo(args.out)


def _demo(root: pathlib.Path) -> None:
    print("1. Making 12 pieces, and planting a leak and a copy among them")
    with atomic.writing(root / "corpus"):
        synthetic.write_demo_corpus(root / "corpus")

    print("\n2. Building the dataset")
    startup.load_tensorflow()
    from mt3_events import tasks
    from mt3_events.datasets import CorpusConfig, Mt3Corpus

    Mt3Corpus.build(root / "corpus", CorpusConfig(name="demo"), root / "data")

    print(f"\n3. Reading batches of {_TASK}")
    tasks.register("demo", root / "data")
    _read_batches()

    print("\n4. Inspecting one example")
    _inspect(root)


def _inspect(root: pathlib.Path) -> None:
    from mt3_events.inspection.inspecting import Request, inspect_stream
    from mt3_events.sampling.stream.named_tasks import named_task
    from mt3_events.sampling.stream.stream import Lengths
    from mt3_events.sampling.stream.task_streams import TaskStreams

    task = named_task(_TASK, root / "data", {})
    stream = TaskStreams(task).open("train", Lengths(_LENGTHS["inputs"]))
    print(inspect_stream(lambda limit: stream, Request(_TASK, root / "example.png")))


def _read_batches() -> None:
    import seqio

    from mt3_events.feature_converters import ContinuousInputsEncDecFeatureConverter

    converter = ContinuousInputsEncDecFeatureConverter()
    dataset = seqio.get_dataset(
        _TASK, _LENGTHS, converter, num_epochs=None, seed=0, batch_size=_BATCH_SIZE
    )
    batches = iter(dataset)
    features = next(batches).items()
    rows = [[name, value.dtype.name, str(value.shape)] for name, value in features]
    print(terminal.table(rows, align="lll"))

    began = time.perf_counter()
    for _ in range(_TIMED_BATCHES):
        next(batches)
    seconds = time.perf_counter() - began
    print(f"{_BATCH_SIZE * _TIMED_BATCHES / seconds:.0f} examples a second")
