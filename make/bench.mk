# Each part's benchmark prints its rate beside a peer's from the same run. Use an idle machine.
.PHONY: bench-peers bench-cases bench-catalogue bench-engine bench-generator

bench: bench-cases bench-catalogue bench-generator

# Optional, and several gigabytes. Only MKL 2024 can be configured to run at full speed on AMD.
bench-peers: need-frameworks need-tensorflow
	@$(NEED) conda mkl mkl-devel=2024

bench-cases: build $(VENV)/.ready
	$(PYTHON) tests/bench/peers.py $(CASES)

bench-catalogue: build $(VENV)/.ready
	OPENBLAS_NUM_THREADS=1 PYTHONPATH=tests $(PYTHON) tests/bench/catalogue.py

bench-engine: build-tests
	cmake --build build --target engine_bench
	build/bin/engine_bench --benchmark_min_time=0.2 $(BENCH_FLAGS)

bench-generator: $(VENV)/.ready
	$(PYTHON) tests/bench/generator.py $(CASES)
