"""The `mt3-events` command. Each module has `add_arguments` and `run`."""
