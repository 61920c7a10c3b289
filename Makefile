PYTHON ?= python3
# Those for which TensorFlow is built, as in pyproject.toml.
PYTHONS := 3.10 3.11 3.12 3.13 3.14
OLDEST_PYTHON ?= python$(firstword $(PYTHONS))
OLDEST := .venv-oldest
BIN := .venv/bin
CPP_FILES := $(shell find cpp -name '*.cpp' -o -name '*.h')
ENGINE_SOURCES := setup.py $(CPP_FILES) $(wildcard cpp/include/*.map)
PINS := pyproject.toml constraints.txt
TOOLS := dev,jax,onnx,s3,gs,jasmine

.PHONY: train enjoy play install test test-slow test-long test-oldest lint bench constraints
.NOTPARALLEL:

train: install
	$(BIN)/python -m coinrun.train_agent --preset symbolic-v2 --total-timesteps 16e6 --run-id first
	$(BIN)/python -m coinrun.enjoy --restore-id first --test-eval --test-distribution same --episodes 4000

enjoy: install
	$(BIN)/python -m coinrun.enjoy --pretrained --hres

play: install
	$(BIN)/python -m coinrun.interactive

install: .venv/.package .venv/.engine

test: .venv/.tools install
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

# A few files hold most of the slow tests' time, so an idle worker takes over part of one.
test-slow: .venv/.sb3 install
	$(BIN)/pytest -n 2 --dist worksteal -m "slow and not long"

test-long: .venv/.sb3 install
	$(BIN)/pytest -n 2 --dist worksteal -m long

# Runs TESTS, by default those of `make test`, on the oldest Python with the lower bounds of pyproject.toml.
test-oldest: .venv/.tools
	$(OLDEST_PYTHON) -m venv --clear $(OLDEST)
	sed -nE '/^dependencies/,/^dev/ s/.*"([a-z0-9-]+)[^">]*>=([0-9.]+).*/\1==\2/p' pyproject.toml > $(OLDEST)/bounds.txt
	$(BIN)/uv pip install --quiet --no-config --python $(OLDEST) --constraints $(OLDEST)/bounds.txt --editable '.[$(TOOLS)]'
	$(OLDEST)/bin/pytest -n 2 --dist loadfile -m "not slow" $(TESTS)

lint: .venv/.tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)

bench: install
	$(BIN)/python -m benchmarks

# Pins every extra for every Python, and keeps the pins that still fit. UPGRADE=name moves one to its latest.
constraints: .venv/.tools
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version $(firstword $(PYTHONS)) \
		--no-annotate --no-header $(UPGRADE:%=--upgrade-package %) --output-file constraints.txt

$(BIN)/pip:
	@found=$$($(PYTHON) -c 'import sys; print("%d.%d" % sys.version_info[:2] + getattr(sys, "abiflags", ""))') && \
	case " $(PYTHONS) " in *" $$found "*) ;; *) \
		echo "error: $(PYTHON) is Python $$found, and TensorFlow is built for $(PYTHONS):" \
			"choose one, as in make PYTHON=python$(lastword $(PYTHONS))" >&2; \
		exit 1;; \
	esac
	$(PYTHON) -m venv .venv

# Installing compiles the engine, so each stamp is made in one go and stands for the smaller ones too.
define install_with
$(BIN)/pip install --quiet --constraint constraints.txt setuptools
$(BIN)/pip install --quiet --constraint constraints.txt --no-build-isolation --editable '.$1'
touch .venv/.package .venv/.engine $@
endef

.venv/.package: $(PINS) | $(BIN)/pip
	$(call install_with)

.venv/.tools: $(PINS) | $(BIN)/pip
	$(call install_with,[$(TOOLS)])

# PyTorch is large, so only the slow tests install it.
.venv/.sb3: EXTRAS := $(TOOLS),sb3,torchrl
.venv/.sb3: $(PINS) | $(BIN)/pip
	$(call install_with,[$(EXTRAS)])
	$(BIN)/pip install --quiet --no-deps gym3==0.3.3  # it asks for a NumPy that is older than it needs
	touch .venv/.tools

.venv/.engine: $(ENGINE_SOURCES) | .venv/.package
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@
