"""Finds passages of sound that two recordings share, whatever their labels say."""
