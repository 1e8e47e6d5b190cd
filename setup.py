"""Lists the packages. The rest of the metadata is in pyproject.toml."""

from setuptools import find_packages, setup

# tasks/ and gin/ are reached through the links in mt3_events/, so neither installs at top level.
setup(
    packages=find_packages(include=["mt3_events", "mt3_events.*"]),
    package_data={
        "mt3_events": ["py.typed"],
        "mt3_events.curation": ["templates/*"],
        "mt3_events.gin": ["*.gin"],
    },
)
