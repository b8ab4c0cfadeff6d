# The slow statistical checks, and the generated parts of the docs. The quick checks run in `make test`.
.PHONY: statistics plot generate-docs

statistics: build-tests $(VENV)/.ready
	@$(NEED) apt dieharder
	cmake --build build --target raw_words
	$(VARIATE_BIN)/statistical_test --gtest_also_run_disabled_tests --gtest_filter='*.DISABLED_*'
	OPENBLAS_NUM_THREADS=1 $(PYTHON) -m pytest -q -n $(JOBS) -m slow -rP tests/statistical

generate-docs: $(VENV)/.ready
	PYTHONPATH=tests $(PYTHON) -m statistical.doc_tables

plot: $(VENV)/.ready
	$(PYTHON) -m pip install --quiet --disable-pip-version-check matplotlib
	PYTHONPATH=tests $(PYTHON) docs/plot_distributions.py
	PYTHONPATH=tests $(PYTHON) docs/plot_monte_carlo.py
	$(PYTHON) docs/plot_speed.py
