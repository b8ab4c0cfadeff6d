# The C++ client and the conformance file.
.PHONY: conformance bench-cpp

conformance: build-tests
	build/tests/conformance/update_receipts tests/conformance/receipts.jsonl

bench: bench-cpp
bench-cpp: build-tests
	build/tests/client_cpp/client_bench $(BENCH_FLAGS)
