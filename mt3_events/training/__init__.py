"""Training and inference with T5X.

T5X is imported only by `batches`, `fine_tuning`, `launch`, `models`, `network`, `runs` and
`t5x_overrides`.
"""
