"""Adds pieces to a dataset: what a build takes over from the dataset that it replaces.

A piece whose key is unchanged (`piece_keys`) is not read again (`reuse`, `reuse_file`), and no
earlier piece moves to another split (`kept_splits`).
"""
