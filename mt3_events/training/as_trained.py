"""Works out the settings that a model takes from its training data."""

import dataclasses

from mt3_events.augmentation.request import Request
from mt3_events.pipeline.task import TranscriptionTask
from mt3_events.sampling.stream.opened_splits import open_splits
from mt3_events.training import gin_values, run_checks
from mt3_events.training.settings import ModelSettings


def as_trained(settings: ModelSettings) -> ModelSettings:
    """Returns settings with the level and the requests of the run's task. Outside one they stay."""
    dataset_config = gin_values.script_argument("train_dataset_cfg")
    tasks = run_checks.tasks_of(dataset_config) if dataset_config else []
    options = [task.options for task in tasks if isinstance(task, TranscriptionTask)]
    if not options:
        return settings
    labelled = {
        instruments
        for each in options
        for opened in open_splits(each, "train")
        for instruments in opened.reader.piece_instruments
    }
    always = [] if None in labelled else sorted(frozenset().union(*filter(None, labelled)))
    asks = any(isinstance(step, Request) for each in options for step in each.steps)
    return dataclasses.replace(
        settings,
        level=options[0].level,
        takes_requests=asks or any(labelled),
        usual_request=",".join(map(str, always)) or None,
    )
