PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo lab test lint test-install mutate bench

demo: .venv/installed
	$(BIN)/autograder demo

lab: .venv/installed
	$(BIN)/jupyter lab notebooks

test: lint
	$(BIN)/pytest -q -n logical

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs the wheel, a handout and the Gradescope zip, each into a new environment.
test-install: .venv/installed
	$(BIN)/pytest -q -n logical -m install

mutate: .venv/installed
	$(BIN)/autograder verify --mutate

bench: .venv/installed .venv-peers/installed
	$(BIN)/python tests/benchmarks/bench.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

.venv-peers/installed: tests/benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	touch $@
