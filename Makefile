PYTHON ?= python3
BIN := .venv/bin
export CHECKPOINT_DISABLE := 1

.PHONY: setup demo lint test bench

.venv/installed: pyproject.toml
	@echo "Installing Python packages into .venv (about a minute)"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[sandbox,dev]"
	@touch $@

setup: .venv/installed
	@$(BIN)/kube-addons sandbox --install-only

demo: setup
	@$(BIN)/kube-addons sandbox --offline -- python demo.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: setup lint
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

bench: setup
	$(BIN)/python -m benchmarks $(ARGS)
