# Needs only Python 3.11 or later. Everything is installed into .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint packaging/constraints.txt
INPUTS := pyproject.toml packaging/constraints.txt
# Two processes of one thread each: threads that spin for a busy core slow a model many times over.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses=2 --dist=loadfile

.PHONY: demo test test-slow lint install dist app example screenshots

demo: .venv/.base
	$(BIN)/tellwhy demo

test: .venv/.everything
	$(PYTEST) -m "not slow"

test-slow: .venv/.everything
	$(PYTEST) -m slow

lint: .venv/.everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/.everything

dist: .venv/.base
	$(INSTALL) build
	$(BIN)/python -m build

app: .venv/.everything
	$(INSTALL) --editable '.[app]'
	$(BIN)/pyinstaller --noconfirm --distpath dist --workpath build/app packaging/tellwhy.spec

# Over an hour of SmolLM3-3B on a CPU. It resumes, so delete build/example to start afresh.
example: .venv/.base
	$(BIN)/python packaging/record_example.py build/example

screenshots: .venv/.base
	$(BIN)/python docs/images/capture.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Tellwhy needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.base: $(INPUTS) | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

# llama.cpp compiles for some minutes, so the demo does without it.
.venv/.everything: $(INPUTS) | $(BIN)/python
	CMAKE_ARGS="-DLLAVA_BUILD=OFF $$CMAKE_ARGS" $(INSTALL) --editable '.[llama,dev]'
	@touch .venv/.base $@
