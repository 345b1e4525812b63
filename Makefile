PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmark peers compiled

demo: compiled
	$(BIN)/regmill build
	@echo "Open results/report/index.html"

test: compiled
	$(BIN)/pytest -n auto

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow

benchmark: compiled
	$(BIN)/python tests/benchmarks/run.py

peers: compiled
	$(BIN)/python tests/benchmarks/pipelines.py --repeats 3; short=$$?; $(BIN)/python tests/benchmarks/estimators.py && exit $$short

# An editable install has no bytecode where PYTHONDONTWRITEBYTECODE is set.
compiled: .venv/installed
	@$(BIN)/python -m compileall -q workflow/regmill

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[test,lint]'
	touch $@
