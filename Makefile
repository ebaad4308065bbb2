PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# `make test EXTRAS=test,ray,postgres` also runs the cluster tests.
EXTRAS ?= test

# A file's tests stay in one process, where they share its fixtures. ARGS="-n 0" runs them in turn.
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# Those for which constraints.txt has wheels, oldest first.
PYTHONS := 3.11 3.12 3.13 3.14
CHECK_PYTHON := import sys; found = "%d.%d" % sys.version_info[:2]; \
  found in "$(PYTHONS)".split() or sys.exit("Marginline needs one of Python $(PYTHONS), \
  and this is %s. Name another, as in: make run PYTHON=python$(lastword $(PYTHONS))" % found)
VENV_WORKS := $(shell $(BIN)/python -c '$(CHECK_PYTHON); import pip' 2>/dev/null && echo yes)

# Tests that reach every dependency in about a minute. SLICE=tests runs them all.
SLICE ?= tests/data tests/api/test_inference.py tests/api/test_export.py
UV_INSTALL := uv pip install --quiet --only-binary :all: --editable '.[onnx,postgres,test]'

.PHONY: run quick test test-firefox test-oldest test-newest lint openapi bench unusable

run: .venv/installed
	$(BIN)/marginline serve $(ARGS)

quick: .venv/installed-$(EXTRAS)
	$(PYTEST) -m "not slow" $(ARGS)

test: .venv/installed-$(EXTRAS)
	$(PYTEST) $(ARGS)

test-firefox: .venv/installed-$(EXTRAS)
	MARGINLINE_TEST_BROWSER=$$(command -v firefox-esr || command -v firefox) \
	  $(PYTEST) tests/dashboard -m "not chromium_only" $(ARGS)

# These two need uv. One takes each dependency at its lower bound, and one the newest Python.
test-oldest:
	uv venv --quiet --clear --python $(firstword $(PYTHONS)) .venv-oldest
	uv pip compile --quiet pyproject.toml --extra onnx --extra postgres --python .venv-oldest \
	  --only-binary :all: --resolution lowest-direct --output-file .venv-oldest/constraints.txt
	$(UV_INSTALL) --python .venv-oldest --constraint .venv-oldest/constraints.txt
	.venv-oldest/bin/python -m pytest $(SLICE) $(ARGS)

test-newest:
	uv venv --quiet --clear --python $(lastword $(PYTHONS)) .venv-newest
	$(UV_INSTALL) --python .venv-newest --constraint constraints.txt
	.venv-newest/bin/python -m pytest $(SLICE) $(ARGS)

lint: .venv/installed-$(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

openapi: .venv/installed
	$(BIN)/marginline openapi > openapi/openapi.json

bench: .venv/installed-test,ray
	$(BIN)/python -m benchmarks $(if $(DATA),--data $(DATA)) $(ARGS)

.venv/pyvenv.cfg: $(if $(VENV_WORKS),,unusable)
	@$(PYTHON) -c '$(CHECK_PYTHON)'
	$(PYTHON) -m venv --clear .venv || { rm -rf .venv; exit 1; }

.venv/installed: pyproject.toml constraints.txt .venv/pyvenv.cfg
	$(INSTALL) --editable '.[onnx]'
	@touch $@

.venv/installed-%: pyproject.toml constraints.txt .venv/pyvenv.cfg
	$(INSTALL) --editable '.[onnx,$*]'
	@touch $@ .venv/installed
