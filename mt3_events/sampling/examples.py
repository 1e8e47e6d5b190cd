"""`Examples`: the stream of a seqio task as a sequence, for PyTorch, Grain or a plain loop."""

import functools
import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.augmentation.example import Example
from mt3_events.base.errors import check_count
from mt3_events.base.progress import bar
from mt3_events.sampling import orders
from mt3_events.sampling.stream.named_tasks import named_task
from mt3_events.sampling.stream.stream import Item, Lengths
from mt3_events.sampling.stream.task_options import DataDir
from mt3_events.sampling.stream.task_streams import TaskStreams
from mt3_events.sampling.views import checked_index
from mt3_events.tokens.decoder import DecodedNotes
from mt3_events.tokens.requests import request_length

_BLOCK = 16  # How many examples a loop makes at once.


class Examples(Sequence[Any]):
    """The examples of a task by their index, without TensorFlow. It can be pickled.

    `examples[i]` is example `i` of the seqio task with the same seed and options. A training task
    has an example for every index from 0, also past its length. An item is a dictionary of arrays:

    - `inputs`: float32 [frames, 512] log-mel bins. At a piece's end there may be fewer frames.
    - `targets`: int32 [tokens] ids of the vocabulary, which end with EOS.
    - `piece` and `first_frame`: where it comes from. For a mix, where its first window does.

    Args:
        task_name: Such as `mine_notes_ties_vb1_train`. It gives the dataset, the encoding and the
            vocabulary, and need not be registered.
        data_dir: TFDS's data directory; by default $TFDS_DATA_DIR or ~/tensorflow_datasets.
        seed: Fixes the training examples.
        inputs_length: The length of a window, in frames.
        targets_length: The most tokens, with EOS. None is no limit.
        raw_frames: Leaves the log-mel to the model. `inputs` is then [frames, 129]: each frame's
            samples and a 1.
        split: `train` or `eval`, for a `_train` task. Its `eval` is the validation split.
        num_epochs: How many epochs of a training task its length and a loop over it cover. An
            epoch has about one window for each window's length of audio.
        **options: The keywords of `tasks.register`: `max_examples_per_mix`, `augmentation`,
            `skip_too_long`, `datasets`, `rate_factors`, `recipe`, `grouping`, `merges`,
            `token_format`, `spectrogram_config`, `soundfonts` and `eval_examples`. With none of
            them, it takes those that this process has registered the dataset with, if any.

    Attributes:
        token_format: The tokens of the targets.
        spectrogram_config: The frames of the inputs.

    Raises:
        InputError: The name or an option is not valid, or the dataset is not built or lacks the
            split. Reading raises it for a damaged file, and for training targets that are too long
            unless `skip_too_long` is set.

    Example:
        >>> from mt3_events import sampling
        >>> examples = sampling.Examples("mine_notes_ties_vb1_train", max_examples_per_mix=2)
        >>> batch = examples.collate([examples[0], examples[500_000]])
        >>> batch["inputs"].shape, batch["targets"].shape
        ((2, 256, 512), (2, 1024))
    """

    def __init__(
        self,
        task_name: str,
        data_dir: DataDir = None,
        seed: int = 0,
        inputs_length: int = 256,
        targets_length: int | None = 1024,
        raw_frames: bool = False,
        *,
        split: str | None = None,
        num_epochs: int = 1,
        **options: Any,
    ) -> None:
        check_count("num_epochs", num_epochs)
        orders.check_seed(seed)
        task = named_task(task_name, data_dir, options).replace(raw_frames=raw_frames)
        self._streams = TaskStreams(task)
        self._stream = self._streams.open(split, Lengths(inputs_length, targets_length))
        self._seed = int(seed)
        self._is_endless = task.is_training
        self._length = self._stream.epoch_size * (num_epochs if task.is_training else 1)
        self.token_format = task.token_format
        self.spectrogram_config = task.spectrogram_config
        self.description = f"Examples of {task_name}, {self._stream.split}, seed {seed}"

    def __repr__(self) -> str:
        # Grain compares this when it restores a loader, so it holds no address.
        return f"<{self.description}: {len(self):,} of {self._stream.lengths.frames} frames>"

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self.__getitems__(range(len(self))[index])
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[dict[str, Any]]:
        """Makes a batch's items at once, which is quicker. PyTorch's `DataLoader` calls this."""
        return list(map(self._as_arrays, self._items(indices)))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return itertools.chain.from_iterable(map(self.__getitems__, self._blocks()))

    @functools.cached_property
    def lengths(self) -> np.ndarray:
        """The number of tokens in each item's targets. Finding them reads every example once."""
        blocks = bar("Measuring targets", "block", self._blocks())
        limit = self._stream.lengths.tokens
        return np.array([len(item.targets[:limit]) for b in blocks for item in self._items(b)])

    @property
    def num_too_long(self) -> int:
        """How many too long targets this process has skipped or, in evaluation, cut."""
        return self._streams.too_long.total

    def example(self, index: int) -> Example:
        """Makes an example as it is before it becomes frames and tokens.

        Args:
            index: Its index.

        Returns:
            Its audio, its notes, its sources and what was done to them.
        """
        return self._items([index])[0].example

    def decode(self, segments: Iterable[ArrayLike], first_frame: int | None = None) -> DecodedNotes:
        """Turns a model's ids into notes, with these examples' tokens, length and frames.

        Args:
            segments: The ids of consecutive segments of one piece: `targets`, or predictions.
            first_frame: Where the segments start, if they are not a whole piece.

        Returns:
            The notes, in seconds from the piece's start.
        """
        return self.token_format.decode_ids(
            segments,
            self._stream.lengths.frames,
            first_frame=first_frame,
            spectrogram_config=self.spectrogram_config,
        )

    def collate(self, items: Sequence[Mapping[str, Any]], fixed: bool = True) -> dict[str, Any]:
        """Pads items with zeros and stacks them, as a loader's `collate_fn` or `batch_fn`.

        Args:
            items: Items of this sequence.
            fixed: Whether the targets are padded to `targets_length`, or only to the longest.

        Returns:
            NumPy arrays under the items' names, each with the batch as its first axis. With them
            come `inputs_lengths`, `targets_lengths`, `decoder_inputs` (the targets one place later,
            behind a 0) and `loss_weights` (0 on a request and on padding).
        """
        shape = self._stream.lengths
        longest = max(len(item["targets"]) for item in items)
        lengths = {"inputs": shape.frames, "targets": shape.tokens if fixed else None}
        batch = {key: np.array([item[key] for item in items]) for key in ("piece", "first_frame")}
        for key, length in lengths.items():
            first = items[0][key]
            batch[key] = np.zeros((len(items), length or longest, *first.shape[1:]), first.dtype)
            for row, item in zip(batch[key], items, strict=True):
                row[: len(item[key])] = item[key]
            batch[f"{key}_lengths"] = np.array([len(item[key]) for item in items])

        targets = batch["targets"]
        firsts = [request_length(row, self.token_format.codec) for row in targets]
        is_predicted = np.arange(targets.shape[1]) >= np.array(firsts)[:, None]
        return batch | {
            "decoder_inputs": np.pad(targets[:, :-1], [(0, 0), (1, 0)]),
            "loss_weights": (is_predicted & (targets > 0)).astype(np.float32),
        }

    def _blocks(self) -> list[range]:
        return [range(len(self))[first : first + _BLOCK] for first in range(0, len(self), _BLOCK)]

    def _items(self, indices: Sequence[int]) -> list[Item]:
        numbers = map(operator.index, indices)
        checked = [
            i if self._is_endless and i >= 0 else checked_index(i, len(self)) for i in numbers
        ]
        return self._stream.items(checked, self._seed)

    def _as_arrays(self, item: Item) -> dict[str, Any]:
        return {
            "inputs": self._stream.inputs(item.example),
            "targets": item.targets[: self._stream.lengths.tokens],
            "piece": np.str_(item.example.piece),
            "first_frame": np.int64(item.example.first_frame),
        }
