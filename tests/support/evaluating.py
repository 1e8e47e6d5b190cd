"""seqio's Evaluator, with a task's own targets as the predictions."""

import seqio

from mt3_events.feature_converters import ContinuousInputsEncDecFeatureConverter
from tests.support.building import LENGTHS


def evaluate(task, change=lambda targets: targets, **options):
    def predict(dataset):
        rows = dataset.as_numpy_iterator()
        return [(index, change(example["decoder_target_tokens"])) for index, example in rows]

    converter = ContinuousInputsEncDecFeatureConverter()
    evaluator = seqio.Evaluator(task, converter, "eval", sequence_length=LENGTHS, **options)
    (scores,) = (
        evaluator.evaluate(compute_metrics=True, step=0, predict_fn=predict)[0].result().values()
    )
    return scores
