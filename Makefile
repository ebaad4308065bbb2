PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# `make test EXTRAS=test,ray,postgres` also runs the cluster tests.
EXTRAS ?= test

.PHONY: run test lint openapi bench

run: .venv/installed
	$(BIN)/marginline serve $(ARGS)

test: .venv/installed-$(EXTRAS)
	$(BIN)/python -m pytest $(ARGS)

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
	$(INSTALL) --editable .
	@touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[$*]'
	@touch $@ .venv/installed
