"""Lists the packages and the compiled module. The rest of the metadata is in pyproject.toml."""

from setuptools import Extension, find_packages, setup

LOG_MEL_KERNEL = Extension(
    "mt3_events.audio._log_mel_kernel",
    ["mt3_events/audio/_log_mel_kernel.c"],
    # Without errno, square roots can be taken eight at a time.
    extra_compile_args=["-O3", "-fno-math-errno", "-Wno-psabi"],
    py_limited_api=True,
    optional=True,  # Without a compiler, the package computes the log-mel in NumPy.
)

# tasks/ and gin/ are reached through the links in mt3_events/, so neither installs at top level.
setup(
    packages=find_packages(include=["mt3_events", "mt3_events.*"]),
    package_data={
        "mt3_events": ["py.typed"],
        "mt3_events.curation": ["templates/*"],
        "mt3_events.inspection": ["templates/*"],
        "mt3_events.gin": ["*.gin"],
    },
    ext_modules=[LOG_MEL_KERNEL],
)
