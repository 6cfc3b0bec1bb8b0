PYTHON ?= python3
# The address of a CPU-only or CUDA 12 build of torch: see docs/install.md.
TORCH_INDEX ?=
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: setup reproduce test test-fast another-torch

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt $(if $(TORCH_INDEX),another-torch)
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("vltint needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	@$(PYTHON) -c 'import platform as p, sys; (p.system(), p.machine()) != ("Darwin", "x86_64") or sys.exit("torch has no build for Intel Macs, or for an Intel Python. Scoring works without it: see docs/install.md")'
	test -x $(BIN)/pip || $(PYTHON) -m venv --clear .venv
ifneq ($(TORCH_INDEX),)
	$(BIN)/python -m pip install --constraint constraints.txt --no-deps --force-reinstall --index-url '$(TORCH_INDEX)' torch torchvision
endif
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m compileall -q vltint
	touch $@

reproduce: setup
	$(BIN)/snakemake --cores all

PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(PYTEST)

test-fast: setup
	$(PYTEST) -m 'not workflow'
