# Formatting and linting of C++ and the protos. Other languages add theirs.
.PHONY: lint-layers lint-cpp format-cpp tidy lint-proto format-proto

CPP_FILES = $(shell git ls-files '*.h' '*.cc' '*.cu' '*.cuh')
BUF := $(VARIATE_TOOLS)/buf/bin/buf

lint: lint-layers lint-cpp lint-proto tidy
format: format-cpp format-proto

lint-layers:
	make/check_layers.py

lint-cpp:
	@$(NEED) apt clang-format-22
	@clang-format-22 --dry-run --Werror $(CPP_FILES)

format-cpp:
	@$(NEED) apt clang-format-22
	@clang-format-22 -i $(CPP_FILES)

tidy: build-tests
	@$(NEED) apt clang-tidy-22
	make/tidy.py build $(JOBS) $(TIDY_FILES)

lint-proto:
	@$(NEED) conda buf buf
	$(BUF) lint proto
	$(BUF) format --diff --exit-code proto

format-proto:
	@$(NEED) conda buf buf
	$(BUF) format --write proto
