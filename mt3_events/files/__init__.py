"""Reads and writes the files of users: text, tables, folders and outputs."""
