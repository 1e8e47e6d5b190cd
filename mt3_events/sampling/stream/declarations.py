"""Settles the keywords that `tasks.register` and `Examples` share, and keeps what is registered."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

from mt3_events.audio.mel_filters import MT3_SPECTROGRAM, SpectrogramConfig
from mt3_events.augmentation.changes import Augmentation, AugmentationLike
from mt3_events.base.errors import InputError
from mt3_events.notes import groupings
from mt3_events.sampling import views
from mt3_events.sampling.segments import Records
from mt3_events.sampling.stream.task_options import DataDir, Datasets, TaskOptions
from mt3_events.stored.built import data_root
from mt3_events.stored.dataset_names import check_name
from mt3_events.tokens.merges import EventMerges, MergesLike
from mt3_events.tokens.note_codec import VocabularyConfig
from mt3_events.tokens.token_format import TokenFormat, settle_format

# The datasets of MT3's mixture `mega`.
_MEGA_DATASETS = ("maestrov3", "guitarset", "urmp", "musicnet_em", "cerberus4", "slakh")


@dataclasses.dataclass(frozen=True)
class Declaration:
    """The datasets and the options of all the tasks whose names begin with one name."""

    name: str
    datasets: Datasets
    options: TaskOptions
    is_mixture: bool

    def options_for(self, encoding: str, vocab_config: VocabularyConfig) -> TaskOptions:
        """Returns the options of one task. Merges serve only the vocabulary that they are for."""
        declared = self.options.token_format
        merges = declared.merges if vocab_config == declared.vocab_config else None
        token_format = TokenFormat(vocab_config, encoding, declared.grouping, merges)
        return dataclasses.replace(self.options, token_format=token_format)

    def members(self) -> list["Declaration"]:
        """Returns each of the datasets on its own, with the same options."""
        return [
            Declaration(name, Datasets((name,), self.datasets.data_dir), self.options, False)
            for name in self.datasets.names
        ]


# What `tasks.register` has declared in this process, so that `Examples` can follow it.
REGISTERED: dict[str, Declaration] = {}


def declare(
    name: str,
    data_dir: DataDir,
    *,
    grouping: groupings.GroupingLike = TokenFormat.grouping,
    max_examples_per_mix: int | None = None,
    skip_too_long: bool = False,
    vocab_config: VocabularyConfig | None = None,
    raw_frames: bool = False,
    augmentation: AugmentationLike | None = None,
    datasets: Sequence[str] | None = None,
    recipe: Any = None,
    merges: MergesLike | None = None,
    token_format: TokenFormat | None = None,
    spectrogram_config: SpectrogramConfig | None = None,
    rate_factors: Mapping[str, float] | None = None,
    eval_examples: int | None = None,
) -> Declaration:
    """Checks the keywords that `tasks.register` describes, and joins them. It reads no data."""
    if recipe is not None:
        datasets, data_dir = _datasets_of(recipe)
    members = _mixture_members(name, datasets)
    _check_rate_factors(rate_factors or {}, [] if recipe is not None else members)
    options = TaskOptions(
        _settle_format(token_format, grouping, vocab_config, merges),
        max_examples_per_mix=max_examples_per_mix,
        skip_too_long=skip_too_long,
        raw_frames=raw_frames,
        augmentation=Augmentation() if augmentation is None else augmentation,
        spectrogram_config=spectrogram_config or MT3_SPECTROGRAM,
        eval_examples=eval_examples,
    )
    sources = Datasets(tuple(members or [name]), data_dir, recipe, dict(rate_factors or {}))
    return Declaration(name, sources, options, is_mixture=bool(members))


def _datasets_of(recipe: Any) -> tuple[list[str], DataDir]:
    """Returns the names of a recipe's datasets, and the data directory that holds them."""
    leaves = views.leaves(recipe)
    if len(recipe) == 0 or not all(isinstance(leaf, Records) for leaf in leaves):
        raise InputError("A recipe is made of sampling.Records, and has at least one item")
    if len({data_root(leaf.data_dir).resolve() for leaf in leaves}) > 1:
        raise InputError("The datasets of a recipe must be in one data directory")
    return [leaf.name for leaf in leaves], leaves[0].data_dir


def _mixture_members(name: str, datasets: Sequence[str] | None) -> list[str]:
    """Returns the datasets that `name` mixes, each once. A single dataset has none."""
    if isinstance(datasets, str):
        datasets = [datasets]
    if not datasets and name == "mega":
        datasets = _MEGA_DATASETS
    members = list(dict.fromkeys(datasets or ()))
    check_name(name)
    for member in members:
        check_name(member)
    if name in members:
        raise InputError(f"The mixture {name} needs another name than its datasets")
    return members


def _check_rate_factors(rate_factors: Mapping[str, float], members: Sequence[str]) -> None:
    for name, factor in rate_factors.items():
        if name not in members:
            known = ", ".join(members) or "none, since this is no mixture by rates"
            raise InputError(f"rate_factors names {name!r}; the datasets with a rate are {known}")
        if not 0 < factor < math.inf:
            raise InputError(f"The rate factor of {name} is {factor}; use a positive number")


def _settle_format(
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
