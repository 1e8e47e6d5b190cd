"""Training and inference with T5X.

`settings`, `model_dir` and `gin_inputs` can be imported where T5X is not installed.
"""
