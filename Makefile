PYTHON ?= python3.11
BIN := .venv/bin
READY := .venv/.ready

.PHONY: setup demo test lint

setup: $(READY)

# Without bytecode, a read-only or PYTHONDONTWRITEBYTECODE set-up compiles TensorFlow on every run.
$(READY): pyproject.toml setup.py constraints.txt mt3_events/audio/_log_mel_kernel.c
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --reinstall-package mt3-events --editable ".[dev,train]"
	touch $@

demo: $(READY)
	rm -rf build/demo
	$(BIN)/mt3-events demo --out build/demo

# Each of the two workers has one core, on which BLAS's threads would only wait for each other.
test: $(READY)
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
