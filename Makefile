PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2

# On Linux, PyPI's torch depends on several gigabytes of CUDA libraries. Without an NVIDIA driver,
# PyTorch's CPU build is tried first. `make install TORCH_INDEX=` always takes PyPI's build.
ifeq ($(shell uname -s)$(shell command -v nvidia-smi),Linux)
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
endif

.PHONY: demo test test-fast test-gpu lint install

demo: install
	$(BIN)/python -m runner +exp=quickstart

test: lint
	$(PYTEST)

test-fast: .venv/tested
	$(PYTEST) -m 'not slow'

test-gpu: .venv/tested
	$(BIN)/python -m benchmarks.gpu

lint: .venv/tested
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
ifneq ($(TORCH_INDEX),)
	$(INSTALL) --no-deps --retries 1 --timeout 15 --index-url $(TORCH_INDEX) torch 2>/dev/null \
		|| echo "No torch build is available from $(TORCH_INDEX); installing PyPI's."
endif
	$(INSTALL) --editable .
	touch $@

.venv/tested: .venv/installed
	$(INSTALL) --editable '.[test]'
	touch $@
