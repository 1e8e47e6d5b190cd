"""Training and inference with T5X, which only `settings` and `model_dir` can do without."""
