"""What a task's examples are made with, and what they are made from."""

import dataclasses
import functools
import os
from collections.abc import Mapping
from typing import Any

from mt3_events.audio.mel_filters import MT3_SPECTROGRAM, SpectrogramConfig, check_config
from mt3_events.augmentation.changes import Augmentation, AugmentationLike, steps_of
from mt3_events.augmentation.example import Step
from mt3_events.base.errors import check_count
from mt3_events.tokens.merges import EventMerges
from mt3_events.tokens.note_codec import VocabularyConfig
from mt3_events.tokens.token_format import TokenFormat

DataDir = str | os.PathLike[str] | None

# By the suffix of a task's name: the dataset's split for each of the task's.
SPLITS_BY_SUFFIX = {
    "train": {"train": "train", "eval": "validation"},
    "validation": {"eval": "validation"},
    "test": {"eval": "test"},
}


@dataclasses.dataclass(frozen=True)
class Datasets:
    """The built datasets that a task reads.

    Attributes:
        names: One dataset, or those of a mixture.
        data_dir: TFDS's data directory, or None for its default.
        recipe: A view of `Records` that says which training records come how often.
        rate_factors: By a dataset's name, what its rate in the mixture is multiplied by.
        only: Keeps a mixture's task for one dataset to that one. The others still decide its leaks.
    """

    names: tuple[str, ...]
    data_dir: DataDir = None
    recipe: Any = None
    rate_factors: Mapping[str, float] = dataclasses.field(default_factory=dict)
    only: str | None = None


@dataclasses.dataclass(frozen=True)
class TaskOptions:
    """What a transcription task is made with.

    Attributes:
        token_format: Which tokens the notes become.
        max_examples_per_mix: If set, a training example mixes 1 to this many windows.
        skip_too_long: Whether training draws again where targets are too long, instead of failing.
        raw_frames: Whether the inputs are frames of samples, and the log-mel is left to the model.
        augmentation: Random changes to the training windows.
        spectrogram_config: The rate of the frames, and the number of mel bins.
        eval_examples: If set, evaluation takes only this many segments, from all the pieces.
    """

    token_format: TokenFormat
    max_examples_per_mix: int | None = None
    skip_too_long: bool = False
    raw_frames: bool = False
    augmentation: AugmentationLike = dataclasses.field(default_factory=Augmentation)
    spectrogram_config: SpectrogramConfig = MT3_SPECTROGRAM
    eval_examples: int | None = None

    def __post_init__(self) -> None:
        """Refuses options that are not valid, or do not go together."""
        check_config(self.spectrogram_config)
        if self.eval_examples is not None:
            check_count("eval_examples", self.eval_examples)
        self.steps  # noqa: B018 (working out the steps checks them)

    @functools.cached_property
    def steps(self) -> tuple[Step, ...]:
        """The augmentations and any mixing, in order."""
        return steps_of(self.augmentation, self.max_examples_per_mix)

    @property
    def encoding(self) -> str:
        """The token format's encoding."""
        return self.token_format.encoding

    @property
    def vocab_config(self) -> VocabularyConfig:
        """The token format's time grid and velocity bins."""
        return self.token_format.vocab_config

    @property
    def grouping(self) -> str | tuple[int, ...]:
        """The token format's grouping of programs."""
        return self.token_format.grouping

    @property
    def merges(self) -> EventMerges | None:
        """The token format's learnt merges."""
        return self.token_format.merges
