# Each goal installs what is missing (on Debian 12), builds, and runs.
#
#   make demo    list the plugins, run a kernel on the CPU, compile it for sm_90a
#   make test    all tests; needs no GPU
#   make lint    clang-format, clang-tidy, ruff and mypy
#   make bench   kernel, compile and launch times beside their baselines; on an NVIDIA GPU too if there is one

BUILD ?= build/release
VENV ?= .venv
PYTHON ?= python3
NEWEST_TRITON ?= $(VENV)/newest-triton
NEWEST_TRITON_VERSION := 3.9.0
JOBS ?= $(shell nproc)

PACKAGES := ccache clang-22 clang-format-22 clang-tidy-22 cmake g++ git libboost-context-dev libboost-dev libcli11-dev \
  libgmock-dev libgtest-dev libmlir-22-dev libtomlplusplus-dev libxxhash-dev libzstd-dev lld-22 llvm-22-dev \
  llvm-22-tools mlir-22-tools ninja-build nlohmann-json3-dev pkgconf python3-dev python3-venv redis-server \
  time zlib1g-dev
# For the checks alone: what the RISC-V example runs on, headers for a plugin of clang-tidy, and an old MLIR.
PACKAGES += libc6-dev-riscv64-cross libgcc-12-dev-riscv64-cross qemu-user libclang-22-dev mlir-16-tools
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

BIN := $(abspath $(VENV))/bin
PACKAGE := $(abspath $(BUILD))/python
RUN := PYTHONPATH=$(PACKAGE) $(BIN)/python
RUN_NEWEST := PYTHONPATH=$(PACKAGE):$(abspath $(NEWEST_TRITON)) $(BIN)/python
# Where the CUDA toolkit is missing, the command's tests find ptxas in Triton's wheel.
TRITON_TOOLS := $(abspath $(VENV))/lib/python3*/site-packages/triton/backends/nvidia/bin

.PHONY: build demo test lint bench packages venv

build: venv
	test -f $(BUILD)/build.ninja || cmake -S . -B $(BUILD) -G Ninja -DPython_EXECUTABLE=$(BIN)/python
	cmake --build $(BUILD) -j $(JOBS)

demo: build
	$(BUILD)/bin/prong plugins
	$(RUN) examples/softmax.py

test: build | $(NEWEST_TRITON)
	PATH="$$PATH:$$(echo $(TRITON_TOOLS))" ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure
	$(RUN) -m pytest -q -n $(JOBS)
	$(RUN_NEWEST) -m pytest -q -n $(JOBS)

lint: build
	git ls-files -z '*.c' '*.cpp' '*.h' | xargs -0 clang-format-22 --dry-run -Werror
	cmake --build $(BUILD) --target tidy_scope
	run-clang-tidy-22 -quiet -j $(JOBS) -p $(BUILD) -load $(BUILD)/tests/lib/libtidy_scope.so \
	  '^$(CURDIR)/(bench|core|sdk|plugins|python|tests)/'
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: build | $(NEWEST_TRITON)
	$(RUN_NEWEST) bench/all.py --chart $(BUILD)/gpu.svg

packages:
	@if [ "$$(dpkg-query -W -f '$${db:Status-Status}\n' $(PACKAGES) 2>&1 | sort -u)" != installed ]; then \
	  $(SUDO) apt-get update && \
	  $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $(PACKAGES); \
	fi

venv: packages
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q --disable-pip-version-check -r requirements-dev.txt

$(NEWEST_TRITON): | venv
	$(BIN)/pip install -q --disable-pip-version-check --no-deps --target $@ triton==$(NEWEST_TRITON_VERSION)
