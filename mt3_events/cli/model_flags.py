"""What `transcribe` and `evaluate` share: the flags that name a model, and loading it."""

import argparse
import sys
from typing import TYPE_CHECKING

from mt3_events.base.errors import InputError
from mt3_events.cli import arguments, startup
from mt3_events.training import model_dir, saved_config
from mt3_events.training.settings import DECODINGS, DEFAULT_DECODING, PRESETS

if TYPE_CHECKING:
    from mt3_events.training.transcriber import Transcriber


def add_model(parser: argparse.ArgumentParser) -> None:
    """Adds the flags that `load_model` takes."""
    parser.add_argument(
        "--model-dir", required=True, metavar="DIR", help="a model directory or one checkpoint"
    )
    parser.add_argument(
        "--preset", choices=PRESETS, help="the settings of a checkpoint of magenta/mt3"
    )
    parser.add_argument(
        "--batch-size", type=arguments.at_least(1), default=8, metavar="N", help="default: 8"
    )
    parser.add_argument(
        "--decoding",
        choices=DECODINGS,
        default=DEFAULT_DECODING,
        help="the likeliest token, or the likeliest valid one (default: %(default)s)",
    )


def load_model(args: argparse.Namespace) -> "Transcriber":
    """Reads the model. The usual mistakes are refused before the slow import of JAX."""
    model_dir.find_checkpoint(args.model_dir)
    model_dir.read_settings(args.model_dir, args.preset)
    _refuse_pretrained(args.model_dir)
    startup.require_model_extra()
    from mt3_events.training.transcriber import Transcriber

    return Transcriber(args.model_dir, args.preset, args.batch_size, args.decoding)


def _refuse_pretrained(path: str) -> None:
    saved = saved_config.read(str(model_dir.settings_file(path).parent))
    if saved is not None and saved.is_pretraining:
        raise InputError(
            f"{path} is only pre-trained, and has heard no audio. Give it to `train --checkpoint`"
        )


def warn_of_unfinished(transcriber: "Transcriber") -> None:
    """Says how many segments reached the model's target length, if any did."""
    if num_cut := transcriber.num_unfinished:
        print(
            f"Warning: {num_cut} segments were cut at the model's target length.", file=sys.stderr
        )
