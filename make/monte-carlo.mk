# Quasi-Monte Carlo: error and speed beside SciPy, MKL and NumPy.
.PHONY: bench-monte-carlo

bench: bench-monte-carlo
bench-monte-carlo: $(VENV)/.ready
	OPENBLAS_NUM_THREADS=1 $(PYTHON) tests/bench/monte_carlo.py $(TABLES)
