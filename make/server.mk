# The server's test tools, the sanitizers, the fuzzer, the load checks and the wire benchmark.
.PHONY: sanitize sanitize-quick sanitize-address sanitize-thread fuzz load-check bench-wire bench-wire-release
.PHONY: server-test-tools test-grpcurl

FUZZ_SECONDS ?= 600
SOAK_SECONDS ?= 600

test-python: server-test-tools
server-test-tools:
	@$(NEED) apt openssl

test-clients: test-grpcurl
test-grpcurl: build $(VENV)/.ready
	@$(NEED) conda grpcurl grpcurl
	PATH=$(VARIATE_TOOLS)/grpcurl/bin:$$PATH $(PYTHON) -m pytest -q tests/server/test_api_page.py

# $(call build-preset,PRESET,TARGETS) builds in build/PRESET.
define build-preset
@$(NEED) apt $(BUILD_PACKAGES) $(TEST_PACKAGES)
cmake --preset $(1) --log-level=WARNING
cmake --build build/$(1) -j $(JOBS) --target $(2)
endef

# $(call test-live-servers,PRESET,PYTEST ARGUMENTS) fails if a test fails or any server writes a sanitizer report.
define test-live-servers
rm -f build/$(1)/report.*
report=log_path=$(CURDIR)/build/$(1)/report; status=0; \
  ASAN_OPTIONS=$$report UBSAN_OPTIONS=$$report TSAN_OPTIONS="$${TSAN_OPTIONS-} $$report" \
  VARIATE_BIN=$(CURDIR)/build/$(1)/bin $(PYTHON) -m pytest -q -n $(JOBS) $(2) || status=$$?; \
  ! cat build/$(1)/report.* 2>/dev/null && exit $$status
endef

QUICK_LIVE_TESTS := protocol_violations or corrupted_requests or cancel or stalled_calls or revocation or sigterm \
  or certificate_is_reloaded

sanitize-quick: $(VENV)/.ready server-test-tools
	$(call build-preset,asan-quick,variate-server server_test core_test)
	build/asan-quick/bin/server_test --gtest_brief=1
	build/asan-quick/bin/core_test --gtest_brief=1 --gtest_filter='Plan*:Engine*'
	$(call test-live-servers,asan-quick,tests/server -k '$(QUICK_LIVE_TESTS)')

sanitize: sanitize-address sanitize-thread

sanitize-address: $(VENV)/.ready server-test-tools
	$(call build-preset,asan,all)
	ctest --test-dir build/asan -j $(JOBS) --output-on-failure --no-tests=error | tail -n 40
	$(call test-live-servers,asan,tests/server)

sanitize-thread: export TSAN_OPTIONS := suppressions=$(CURDIR)/tests/server/tsan.supp
sanitize-thread: $(VENV)/.ready server-test-tools
	$(call build-preset,tsan,variate-server server_test)
	build/tsan/bin/server_test --gtest_brief=1
	$(call test-live-servers,tsan,tests/server)

# Failing inputs are saved as build/fuzz/crash-*, which build/fuzz/bin/request_fuzzer replays.
fuzz:
	@$(NEED) apt clang-22 libclang-rt-22-dev
	$(call build-preset,fuzz,request_fuzzer request_mutator)
	mkdir -p build/fuzz/corpus
	build/fuzz/bin/request_mutator build/fuzz/corpus
	build/fuzz/bin/request_fuzzer build/fuzz/corpus -artifact_prefix=build/fuzz/ -max_total_time=$(FUZZ_SECONDS) \
	  -max_len=2048 -timeout=20 -verbosity=0 -print_final_stats=1

load-check: build $(VENV)/.ready
	SOAK_SECONDS=$(SOAK_SECONDS) $(PYTHON) -m pytest -q -s -o pythonpath=tests/server tests/load/check_load.py \
	  tests/server/test_service_lifecycle.py $(PYTEST_FLAGS)

bench: bench-wire
bench-wire: build $(VENV)/.ready
	@$(NEED) apt nghttp2-client
	cmake --build build --target empty_server
	$(PYTHON) tests/bench/wire.py $(VARIATE_BIN)/variate-server $(VARIATE_BIN)/empty_server $(BENCH_FLAGS)

bench-wire-release: release $(VENV)/.ready
	@$(NEED) apt nghttp2-client
	cmake --build $(RELEASE_TREE) --target empty_server
	$(PYTHON) tests/bench/wire.py $(RELEASE)/bin/variate-server $(RELEASE_TREE)/bin/empty_server $(BENCH_FLAGS)
