"""The stored format: a piece as records of at most 16 seconds, each complete in itself."""

import numpy as np
import tensorflow_datasets as tfds

from mt3_events.notes.columns import COLUMNS
from mt3_events.notes.timing import FRAME_SAMPLES


def features() -> tfds.features.FeaturesDict:
    def packed(dtype: type, shape: tuple[int | None, ...], doc: str) -> tfds.features.Tensor:
        return tfds.features.Tensor(shape=shape, dtype=dtype, encoding="bytes", doc=doc)

    def number(doc: str, dtype: type = np.int64) -> tfds.features.Scalar:
        return tfds.features.Scalar(dtype, doc=doc)

    return tfds.features.FeaturesDict(
        {
            "piece_id": tfds.features.Text(doc="The piece's name."),
            "piece_index": number("The piece's number within its split."),
            "piece_frames": number("The piece's length in frames."),
            "piece_records": number("The number of the piece's records."),
            "first_frame": number("The frame of the piece at which this record starts."),
            "num_frames": number("Its length. Masked spans lie between records."),
            "audio": packed(np.int16, (None, FRAME_SAMPLES), "Frames of 16 kHz mono samples."),
            "audio_scale": number("Multiplies the samples.", np.float32),
            "notes": packed(np.float64, (None, len(COLUMNS)), f"Rows of {', '.join(COLUMNS)}."),
            "carried_notes": number("How many of the first notes began in earlier records."),
            "stems": packed(np.int16, (None, FRAME_SAMPLES), "The audio of track 0, 1 and so on."),
        }
    )
