"""`TaskOptions`: the one description of a task, for seqio, `Examples` and `inspect` alike."""

import dataclasses
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

from mt3_events.audio.levels import InputLevel, check_level
from mt3_events.audio.mel_filters import MT3_SPECTROGRAM, SpectrogramConfig, check_config
from mt3_events.audio.rendering.soundfonts import SoundfontsLike, as_paths
from mt3_events.augmentation.example import Step
from mt3_events.augmentation.mix import Mix
from mt3_events.augmentation.step_lists import AugmentationLike, level_of, steps_of
from mt3_events.base.errors import InputError, check_count
from mt3_events.notes import groupings
from mt3_events.sampling import views
from mt3_events.sampling.records import Records
from mt3_events.stored.built import data_root
from mt3_events.stored.dataset_names import check_name
from mt3_events.tokens.event_encodings import STANDARD
from mt3_events.tokens.merges import EventMerges, MergesLike
from mt3_events.tokens.note_codec import VocabularyConfig
from mt3_events.tokens.task_names import task_name
from mt3_events.tokens.token_format import TokenFormat, settle_format

DataDir = str | os.PathLike[str] | None

# By the suffix of a task's name: the dataset's split for each of the task's.
SPLITS_BY_SUFFIX = {
    "train": {"train": "train", "eval": "validation"},
    "validation": {"eval": "validation"},
    "test": {"eval": "test"},
}
# The datasets of MT3's mixture `mega`.
_MEGA_DATASETS = ("maestrov3", "guitarset", "urmp", "musicnet_em", "cerberus4", "slakh")


@dataclasses.dataclass(frozen=True)
class TaskOptions:
    """All that makes a task's examples, other than a split, lengths and a seed.

    `tasks.register` describes the options that it shares with this.

    Attributes:
        prefix: What the task's name begins with: a dataset's name, or a mixture's.
        datasets: The built datasets that it reads.
        suffix: `train` takes random windows. `validation` and `test` take every segment.
        only: Keeps a mixture's task to one of its datasets. The others still decide its leaks.
        steps: The augmentations and any mixing, in order.
    """

    prefix: str
    datasets: tuple[str, ...]
    data_dir: DataDir = None
    suffix: str = "train"
    only: str | None = None
    token_format: TokenFormat = dataclasses.field(default_factory=TokenFormat)
    steps: tuple[Step, ...] = ()
    recipe: Any = None
    rate_factors: Mapping[str, float] = dataclasses.field(default_factory=dict)
    skip_too_long: bool = False
    raw_frames: bool = False
    spectrogram_config: SpectrogramConfig = MT3_SPECTROGRAM
    eval_examples: int | None = None
    level: InputLevel = None
    soundfonts: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        """Refuses options that are not valid."""
        for name in (self.prefix, *self.datasets):
            check_name(name)
        check_level(self.level)
        check_config(self.spectrogram_config)
        if self.eval_examples is not None:
            check_count("eval_examples", self.eval_examples)
        self._check_rate_factors()

    @classmethod
    def of(
        cls,
        name: str,
        data_dir: DataDir = None,
        *,
        datasets: Sequence[str] | None = None,
        recipe: Any = None,
        augmentation: AugmentationLike | None = None,
        max_examples_per_mix: int | None = None,
        token_format: TokenFormat | None = None,
        grouping: groupings.GroupingLike = TokenFormat.grouping,
        vocab_config: VocabularyConfig | None = None,
        merges: MergesLike | None = None,
        soundfonts: SoundfontsLike | None = None,
        **fields: Any,
    ) -> "TaskOptions":
        """Returns the training task that the arguments of `tasks.register` stand for.

        Raises:
            InputError: An option is unknown or not valid, or two contradict each other.
        """
        unknown = fields.keys() - {field.name for field in dataclasses.fields(cls)}
        if unknown:
            raise InputError(
                f"{min(unknown)} is no option of a task. Changes such as pitch_shift go into "
                "augmentation=Augmentation(...)"
            )
        if recipe is not None:
            datasets, data_dir = _datasets_of(recipe)
        steps = steps_of(augmentation, max_examples_per_mix)
        if fields.get("level") is None:
            fields["level"] = level_of(steps)
        return cls(
            name,
            _mixed_datasets(name, datasets) or (name,),
            data_dir,
            token_format=_joined_format(token_format, grouping, vocab_config, merges),
            steps=steps,
            recipe=recipe,
            soundfonts=as_paths(soundfonts),
            **{key: value for key, value in fields.items() if value is not None},
        )

    @property
    def name(self) -> str:
        """The task's name in seqio."""
        name = task_name(self.prefix, suffix=self.suffix, token_format=self.token_format)
        return f"{name}:{self.only}" if self.only else name

    @property
    def is_mixture(self) -> bool:
        """Whether it has a name of its own, beside those of its datasets."""
        return self.datasets != (self.prefix,)

    @property
    def is_training(self) -> bool:
        """Whether it takes random windows, and not consecutive segments."""
        return self.suffix == "train"

    @property
    def mixes(self) -> bool:
        """Whether an example can be the sum of several windows."""
        return any(isinstance(step, Mix) for step in self.steps) and self.is_training

    @property
    def mixes_across_datasets(self) -> bool:
        """Whether the windows of one example can come from several datasets."""
        return any(isinstance(step, Mix) and step.across_datasets for step in self.steps)

    @property
    def frame_depth(self) -> int:
        """The values in a frame of audio: its samples and, if it goes to the model so, a 1."""
        return self.spectrogram_config.hop_width + self.raw_frames

    def replace(self, **fields: Any) -> "TaskOptions":
        """Returns a copy with other fields."""
        return dataclasses.replace(self, **fields)

    def with_tokens(self, encoding: str, vocab_config: VocabularyConfig) -> "TaskOptions":
        """Returns the task with other tokens. Merges serve only their own vocabulary."""
        given = self.token_format
        merges = (
            given.merges if vocab_config == given.vocab_config and encoding in STANDARD else None
        )
        return self.replace(
            token_format=TokenFormat(vocab_config, encoding, given.grouping, merges)
        )

    def each_dataset(self) -> list["TaskOptions"]:
        """Returns the same task for each of the datasets on its own."""
        return [
            self.replace(prefix=name, datasets=(name,), recipe=None, rate_factors={})
            for name in self.datasets
        ]

    def stored_split(self, split: str | None) -> str:
        """Returns the datasets' split for one of the task's; by default, for its first."""
        splits = SPLITS_BY_SUFFIX[self.suffix]
        if split is not None and split not in splits:
            raise InputError(f"This task has no split {split!r}; use {' or '.join(splits)}")
        return splits[split or next(iter(splits))]

    def _check_rate_factors(self) -> None:
        with_rates = self.datasets if self.is_mixture and self.recipe is None else ()
        for name, factor in self.rate_factors.items():
            if name not in with_rates:
                known = ", ".join(with_rates) or "none, since this is no mixture by rates"
                raise InputError(
                    f"rate_factors names {name!r}; the datasets with a rate are {known}"
                )
            if not 0 < factor < math.inf:
                raise InputError(f"The rate factor of {name} is {factor}; use a positive number")


def _datasets_of(recipe: Any) -> tuple[list[str], DataDir]:
    """Returns the names of a recipe's datasets, and the data directory that holds them."""
    leaves = views.leaves(recipe)
    if len(recipe) == 0 or not all(isinstance(leaf, Records) for leaf in leaves):
        raise InputError("A recipe is made of sampling.Records, and has at least one item")
    if len({data_root(leaf.data_dir).resolve() for leaf in leaves}) > 1:
        raise InputError("The datasets of a recipe must be in one data directory")
    return [leaf.name for leaf in leaves], leaves[0].data_dir


def _mixed_datasets(name: str, datasets: Sequence[str] | None) -> tuple[str, ...]:
    """Returns the datasets that `name` mixes, each once. A single dataset has none."""
    if isinstance(datasets, str):
        datasets = [datasets]
    if not datasets and name == "mega":
        datasets = _MEGA_DATASETS
    if datasets and name in datasets:
        raise InputError(f"The mixture {name} needs another name than its datasets")
    return tuple(dict.fromkeys(datasets or ()))


def _joined_format(
    token_format: TokenFormat | None,
    grouping: groupings.GroupingLike,
    vocab_config: VocabularyConfig | None,
    merges: MergesLike | None,
) -> TokenFormat:
    """Joins the keywords into a format. Merges bring their vocabulary if none is given."""
    merges = EventMerges.load(merges) if merges else None
    if token_format is None and vocab_config is None:
        vocab_config = merges.vocab_config if merges else TokenFormat.vocab_config
    return settle_format(token_format, grouping=grouping, vocab_config=vocab_config, merges=merges)
