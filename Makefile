PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# Python compiles the few modules that it uses in less time than pip takes over them all.
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --no-compile --constraint constraints.txt
# Each of the two processes has servers of its own.
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
# The tests start hundreds of commands, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test-fast test test-all lint docs bench

demo: .venv/command
	$(BIN)/callprint demo

# The method, the readers and the manual's links. It needs no server, and takes about a minute.
test-fast: $(INSTALLED)
	$(PYTEST) -m 'not slow' tests/detector tests/ingest tests/test_docs.py

test: $(INSTALLED)
	$(PYTEST) -m 'not (browser or compose or prometheus or slow)'

# Also needs chromium, docker-compose, nginx, prometheus, promtool, and Kerberos with its headers.
test-all: $(INSTALLED)
	$(INSTALL) gssapi
	$(PYTEST)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Takes three hours. SCENARIO may name a folder of real calls to stream, in place of simulated ones.
bench: $(INSTALLED)
	$(BIN)/python -m benchmarks.speed $(if $(SCENARIO),--scenario $(SCENARIO))

# Rewrites the pages and schemas that are generated from the code, and the tutorial's output.
docs: $(INSTALLED)
	$(BIN)/python -m docs.generate
	$(BIN)/python -m docs.transcripts

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14) and "callprint needs Python 3.11 to 3.14: make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv

# The command alone, with no extra and no test tool.
.venv/command: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/command
