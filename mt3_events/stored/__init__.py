"""The stored format, written and read: records, shards, the index and replacement."""
