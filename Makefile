# The commands. Each part of the project adds its rules in make/*.mk.
.DEFAULT_GOAL := build
.NOTPARALLEL:
.PHONY: build run test test-cpp test-clients lint format bench clean
SHELL := bash
.SHELLFLAGS := -euo pipefail -c

export VARIATE_TOOLS ?= $(HOME)/.cache/variate
export VARIATE_BIN := $(CURDIR)/build/bin
JOBS ?= $(shell nproc)
NEED := make/need
VENV := build/venv
PYTHON := $(VENV)/bin/python

# GCC 16 and CMake 4.4 must be on the PATH.
BUILD_PACKAGES := ninja-build pkg-config libabsl-dev libhwy-dev libssl-dev libgrpc++-dev libprotobuf-dev \
  protobuf-compiler protobuf-compiler-grpc prometheus-cpp-dev zlib1g-dev libcurl4-openssl-dev libcli11-dev \
  nlohmann-json3-dev
TEST_PACKAGES := libgtest-dev libgmock-dev libbenchmark-dev libmpfr-dev

build:
	@$(NEED) apt $(BUILD_PACKAGES)
	@test -f build/build.ninja || cmake --preset default $(CMAKE_FLAGS)
	cmake --build build -j $(JOBS)

.PHONY: build-tests
build-tests:
	@$(NEED) apt $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@cmake --preset tests $(CMAKE_FLAGS) --log-level=WARNING
	cmake --build build -j $(JOBS)

run: build
	@make/first-sample

test: test-cpp

test-cpp: build-tests
	ctest --test-dir build -j $(JOBS) --output-on-failure --no-tests=error --output-log build/ctest.log | tail -n 40

clean:
	rm -rf build

include $(sort $(wildcard make/*.mk))
