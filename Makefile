PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: run test lint

run: .venv/app
	$(BIN)/python -m qe_demo app $(ARGS)

# Many tests start a process. Each would compile the sources, and OpenBLAS's idle threads would spin.
test: .venv/test
	$(BIN)/python -m compileall -q qe_demo
	OPENBLAS_THREAD_TIMEOUT=16 $(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile $(ARGS)

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/app: pyproject.toml requirements.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/test .venv/lint: .venv/app
	$(BIN)/python -m pip install --quiet -e ".[$(@F)]"
	touch $@
