"""What makes seqio tasks of a built dataset. The declarations are in `mt3_events.tasks`."""
