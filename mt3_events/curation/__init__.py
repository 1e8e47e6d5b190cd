"""What a corpus loses and why: copies, splits, the audit and the report."""
