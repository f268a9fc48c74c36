PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
SOURCES := pyproject.toml Cargo.toml Cargo.lock $(shell find rust -name '*.rs')

.PHONY: demo test lint bench wheel

demo: .venv/built
	$(BIN)/precede demo

test: .venv/built .venv/group-test
	$(BIN)/pytest --quiet --numprocesses=auto

lint: .venv/built .venv/group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	cargo fmt --check
	PYO3_PYTHON=$(abspath $(BIN)/python) cargo clippy --locked --all-features -- -D warnings

bench: .venv/built .venv/group-bench
	$(BIN)/python -m benches.speed

wheel: $(BIN)/uv
	$(BIN)/uv build

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/built: $(SOURCES) | $(BIN)/uv
	$(INSTALL) --reinstall-package precede --editable .
	touch $@

.venv/group-%: pyproject.toml | $(BIN)/uv
	$(INSTALL) --group $*
	touch $@
