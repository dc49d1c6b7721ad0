# A thin front to CMake, Ninja and lit. docs/testing.md lists the targets and their variables.
BUILD ?= build
ARCH ?= gfx950
FUZZ_SECONDS ?= 600
SANITIZED_TESTS ?= :: (unit|Dialect|Fuzz/parsers|Runtime/(cuda|dump)\.test|e2e/(cache|sweep.*_[1-4]$$))

# The Debian packages. With MLIR_DIR set, LLVM, MLIR, clang and lld come from that installation.
PACKAGES := cmake ninja-build pkg-config python3 python3-numpy \
            libcmocka-dev libelf-dev libjansson-dev libmsgpack-dev libzstd-dev zlib1g-dev
LINT_PACKAGES := mypy
ifdef MLIR_DIR
  LLVM_BIN := $(abspath $(MLIR_DIR)/../../../bin)
  CMAKE_FLAGS += -DMLIR_DIR=$(MLIR_DIR)
else
  LLVM_BIN := /usr/lib/llvm-22/bin
  PACKAGES += clang-22 lld-22 liblld-22-dev libmlir-22-dev llvm-22 llvm-22-dev llvm-22-tools mlir-22-tools
  LINT_PACKAGES += clang-format-22 clang-tidy-22
  SANITIZER_PACKAGES := libclang-rt-22-dev
endif
export PATH := $(LLVM_BIN):$(PATH)

PIP := $(BUILD)/venv/bin/pip
TORCH_VENV := $(BUILD)/torch/venv
RUFF := $(BUILD)/venv/bin/ruff
LIT := scripts/run_lit.py $(LIT_FLAGS) $(if $(DEVICE),--param device=$(DEVICE))
sources = $(wildcard $(shell git ls-files --cached --others --exclude-standard $(1)))

.PHONY: all packages demo test test-all test-torch suite package wheel export-tests bench cliffs conformance mutate docs decisions fuzz fuzz-parsers sanitize sanitized models lint format clean

all: $(BUILD)/build.ninja
	@ninja -C $(BUILD)

packages:
	@scripts/install-packages $(PACKAGES)

$(BUILD)/build.ninja: | packages
	CC=clang CXX=clang++ cmake -G Ninja -B $(BUILD) $(CMAKE_FLAGS)

demo: all
	$(BUILD)/bin/rock-compile examples/gemm-bias-gelu.mlir --arch $(ARCH) -o $(BUILD)/demo --explain
	$(BUILD)/bin/rock-run examples/gemm-bias-gelu.mlir --arch $(ARCH) --verify

test: all
	@$(LIT) $(BUILD)/test

test-all: all
	@$(LIT) $(BUILD)/test --param tier=full

suite: all
	$(if $(SUITE),,$(error name a suite file: make suite SUITE=FILE))
	@$(LIT) $(BUILD)/test/e2e --param "suite=$(abspath $(SUITE))" --param arch=$(ARCH)

package: all
	@scripts/install-packages dpkg-dev file
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)

wheel: $(PIP)
	rm -rf $(BUILD)/dist
	CC=clang CXX=clang++ CMAKE_ARGS='$(CMAKE_FLAGS)' $(PIP) wheel . --no-deps --wheel-dir $(BUILD)/dist \
	  --config-settings build-dir=$(BUILD)/wheel

$(TORCH_VENV)/ready: test/torch/requirements.txt | $(PIP)
	/usr/bin/python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	@touch $@

test-torch: all wheel $(TORCH_VENV)/ready
	$(TORCH_VENV)/bin/pip install --quiet --force-reinstall $(BUILD)/dist/rockc-*.whl
	@CC=clang CXX=clang++ CMAKE_ARGS='$(CMAKE_FLAGS)' ROCK_BUILD=$(BUILD) \
	  $(TORCH_VENV)/bin/pytest -q -o cache_dir=$(BUILD)/pytest test/torch test/wheel $(PYTEST_FLAGS)

export-tests: all
	rm -rf $(BUILD)/exported
	@$(LIT) $(BUILD)/test/e2e --filter-out '\.(mlir|test)$$' --param arch=$(ARCH) \
	  --param "export=$(abspath $(BUILD)/exported)"

fuzz: all
	test/Fuzz/Inputs/fuzz.py --rock-run $(BUILD)/bin/rock-run --failures $(BUILD)/fuzz --jobs $$(nproc) $(FUZZ_FLAGS)

sanitized: | packages
	@scripts/install-packages $(SANITIZER_PACKAGES)
	@$(MAKE) BUILD=$(BUILD)/sanitized CMAKE_FLAGS='$(CMAKE_FLAGS) -DROCK_SANITIZE=ON'

sanitize: sanitized
	@$(LIT) $(BUILD)/sanitized/test --filter '$(SANITIZED_TESTS)'

fuzz-parsers: sanitized
	@$(LIT) $(BUILD)/sanitized/test/Fuzz/parsers.test --param seconds=$(FUZZ_SECONDS)

docs: all
	$(BUILD)/bin/rock-doc > docs/dialect.md

decisions: all
	/usr/bin/python3 -B test/Transforms/Inputs/decisions.py --bin $(BUILD)/bin > test/Transforms/Inputs/decisions.txt

$(BUILD)/bench/venv/ready:
	@scripts/install-packages python3-venv
	/usr/bin/python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet triton==3.6.0
	@touch $@

bench: all $(BUILD)/bench/venv/ready
	@bench/compare.py --bin $(BUILD)/bin --triton $(BUILD)/bench/venv/bin/python $(BENCH_FLAGS)
	@bench/scaling.py --bin $(BUILD)/bin

cliffs: all
	@bench/cliffs/hunt.py --bin $(BUILD)/bin --failures $(BUILD)/cliffs --arch $(ARCH) --jobs $$(nproc) $(CLIFFS_FLAGS)

$(BUILD)/conformance/venv/ready: test/conformance/requirements.txt
	@scripts/install-packages python3-venv
	/usr/bin/python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	@touch $@

conformance: all $(BUILD)/conformance/venv/ready
	@$(BUILD)/conformance/venv/bin/python -B test/conformance/conformance.py --bin $(BUILD)/bin \
	  --work $(BUILD)/conformance --jobs $$(nproc) $(CONFORMANCE_FLAGS)

mutate: | packages
	@/usr/bin/python3 -B test/mutation/mutate.py --work $(BUILD)/mutants --cmake='$(CMAKE_FLAGS)' --jobs $$(nproc) \
	  $(MUTATE_FLAGS)

$(BUILD)/models/venv/ready: examples/models/requirements.txt
	@scripts/install-packages python3-venv
	/usr/bin/python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	@touch $@

models: all wheel $(BUILD)/models/venv/ready
	$(BUILD)/models/venv/bin/pip install --quiet --force-reinstall $(BUILD)/dist/rockc-*.whl
	for model in minilm resnet language int4; do \
	  $(BUILD)/models/venv/bin/python examples/models/$$model.py \
	    --bin $(BUILD)/bin --work $(BUILD)/models --arch $(ARCH) || exit 1; \
	done

$(PIP): | packages
	@scripts/install-packages python3-venv
	/usr/bin/python3 -m venv $(BUILD)/venv

$(RUFF): | $(PIP)
	@scripts/install-packages $(LINT_PACKAGES)
	$(PIP) install --quiet ruff==0.17.8

lint: $(BUILD)/build.ninja $(RUFF)
	@ninja -C $(BUILD) build.ninja >/dev/null # clang-tidy must know of new files
	@clang-format --dry-run --Werror $(call sources,'*.c' '*.h' '*.cpp')
	@printf '%s\n' $(call sources,'*.c' '*.cpp') | xargs -n 4 -P $$(nproc) clang-tidy --quiet -p $(BUILD)
	$(RUFF) check
	$(RUFF) format --check
	/usr/bin/python3 -m mypy

format: $(RUFF)
	@clang-format -i $(call sources,'*.c' '*.h' '*.cpp')
	$(RUFF) format

clean:
	rm -rf $(BUILD)
