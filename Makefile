PYTHON ?= python3
BIN := .venv/bin
ENGINE_SOURCES := setup.py $(shell find cpp -name '*.cpp' -o -name '*.h')
CPP_FILES := $(filter-out setup.py,$(ENGINE_SOURCES))

.PHONY: train enjoy play install test test-slow lint bench constraints

train: install
	$(BIN)/python -m coinrun.train_agent --preset quick --num-levels 20 --run-id quick
	$(BIN)/python -m coinrun.enjoy --restore-id quick --train-eval --episodes 1000

enjoy: install
	$(BIN)/python -m coinrun.enjoy --pretrained --hres

play: install
	$(BIN)/python -m coinrun.interactive

install: .venv/.engine

test: .venv/.tools install
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-slow: .venv/.sb3 install
	$(BIN)/pytest -n 2 --dist loadfile -m slow

lint: .venv/.tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)

bench: install
	$(BIN)/python -m benchmarks

# Pins what .venv holds. Upgrade there first, and run the tests.
constraints: .venv/.sb3
	$(BIN)/pip list --format=freeze --exclude coinrun --exclude pip | sed 's/+.*//' > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.package: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt setuptools --editable .
	touch $@

.venv/.tools: .venv/.package
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,jax,s3]'
	touch $@

# PyTorch is large, so only the slow tests install it.
.venv/.sb3: .venv/.tools
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[sb3]'
	touch $@

.venv/.engine: .venv/.package $(ENGINE_SOURCES)
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@
