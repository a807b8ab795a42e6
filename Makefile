PYTHON ?= python3
# Where torch's CPU build comes from when pip finds none by itself.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

# For `make run`. Set here, so that variables of these names in the environment are not taken.
DATA :=
ARGS :=

BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check

.PHONY: run slim test lint warm gpu-check

run: .venv/.run
	$(BIN)/python -m recipes.hindi_bengali_transfer --freeze $(if $(DATA),--data "$(DATA)") $(ARGS)
	@echo "To use the khichdi command: . $(BIN)/activate"

# Without bytecode, as most of it is that of the libraries' own tests. `warm` then writes the part that is used.
slim:
	$(PYTHON) -m venv .venv-slim
	.venv-slim/bin/python -m pip --disable-pip-version-check install -q --no-compile ./slim
	PYTHONDONTWRITEBYTECODE= .venv-slim/bin/khichdi warm
	@echo "To use the khichdi command: . .venv-slim/bin/activate"

# The kernels compile while the linters run, or each of pytest's workers would compile them.
# Bytecode is kept, as many tests start a new process.
test: export PYTHONDONTWRITEBYTECODE :=
test: .venv/.test
	$(MAKE) --no-print-directory -j 2 lint warm
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

warm: .venv/.test
	$(BIN)/khichdi warm

# Installs nothing: it runs in the environment of $(PYTHON).
gpu-check: export PYTHONPATH := engine:kernels
gpu-check:
	$(PYTHON) -c "import sys, torch; torch.cuda.is_available() or sys.exit('torch finds no GPU')"
	$(PYTHON) -m pytest -q tests/kernels
	$(PYTHON) -m benchmarks --gpu

.venv/.run: pyproject.toml | .venv/.torch
	$(PIP) install -q -e .
	@touch $@

.venv/.test: pyproject.toml | .venv/.torch
	$(PIP) install -q -e ".[dev]"
	@touch $@ .venv/.run

# On Linux, plain torch brings gigabytes of CUDA libraries, which are of no use without a GPU.
.venv/.torch:
	$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('khichdi needs Python 3.11 or later: set PYTHON')"
	$(PYTHON) -m venv .venv
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1; then \
		found=$$($(PIP) index versions torch 2>/dev/null | grep -oE '2\.(1[1-9]|[2-9][0-9])\.[0-9]+\+cpu' | head -n 1); \
		echo "Installing torch's CPU build $${found:-from $(TORCH_INDEX)}"; \
		if [ -n "$$found" ]; then $(PIP) install -q "torch==$$found"; \
		else $(PIP) install -q "torch>=2.11" --index-url "$(TORCH_INDEX)"; fi; \
	fi
	@touch $@
