PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of Pythons, and each would compile pytest again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo lab test lint test-exhaustive test-install mutate bench

demo: .venv/installed
	$(BIN)/autograder demo

lab: .venv/installed
	$(BIN)/autograder lab

test: lint
	$(BIN)/pytest -q -n logical

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# What is too slow for every run: every seeded fault of the bundled course, and the lessons in a browser.
test-exhaustive: .venv/installed
	$(BIN)/pytest -q -n logical -m exhaustive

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
