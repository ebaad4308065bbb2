PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# `make test EXTRAS=test,ray,postgres` also runs the cluster tests.
EXTRAS ?= test

# A file's tests stay in one process, where they share its fixtures. ARGS="-n 0" runs them in turn.
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: run quick test lint openapi bench

run: .venv/installed
	$(BIN)/marginline serve $(ARGS)

quick: .venv/installed-$(EXTRAS)
	$(PYTEST) -m "not slow" $(ARGS)

test: .venv/installed-$(EXTRAS)
	$(PYTEST) $(ARGS)

lint: .venv/installed-$(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

openapi: .venv/installed
	$(BIN)/marginline openapi > openapi/openapi.json

bench: .venv/installed-test,ray
	$(BIN)/python -m benchmarks $(if $(DATA),--data $(DATA)) $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[onnx]'
	@touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[onnx,$*]'
	@touch $@ .venv/installed
