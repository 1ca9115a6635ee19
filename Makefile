PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c requirements.lock
AGENT_CLIS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3

.PHONY: demo test test-real soak bench lint lock

demo: .venv/runtime
	@$(BIN)/autodev demo

test: .venv/dev
	$(BIN)/pytest -q -n auto

test-real: .venv/dev .agent-clis/installed
	sh tests/real/offline.sh $(BIN)/pytest -q -m real

soak: .venv/dev
	$(BIN)/autodev sim --nights 10000
	$(BIN)/pytest -q -m soak

bench: .venv/dev
	$(BIN)/python tests/benchmarks/simulator.py

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: .venv/runtime
	$(INSTALL) uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras \
		--no-annotate --custom-compile-command "make lock" pyproject.toml -o requirements.lock

.venv/runtime: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(INSTALL) -e .
	@touch $@

.venv/dev: .venv/runtime
	$(INSTALL) -e '.[dev]'
	@touch $@

.agent-clis/installed: Makefile
	npm install --silent --no-audit --no-fund --prefix .agent-clis $(AGENT_CLIS)
	@touch $@
