PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint lab

demo: .venv/installed
	$(BIN)/autograder demo

test: lint
	$(BIN)/pytest -q -n auto

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lab: .venv/installed
	$(BIN)/jupyter lab notebooks

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
