# Compares the algorithms tensorflow and xla with TensorFlow itself, which takes over a gigabyte and is not in CI.
.PHONY: need-tensorflow tensorflow-check bench-tensorflow

WITH_TENSORFLOW = TF_CPP_MIN_LOG_LEVEL=3 $(WITH_VARIATE) $(VARIATE_TOOLS)/tensorflow/bin/python

# The release that the algorithms replay, on the newest Python that it supports. It installs the package's dependencies.
need-tensorflow:
	@$(NEED) conda tensorflow python=3.12 tensorflow-cpu=2.19

tensorflow-check: $(VENV)/.ready need-tensorflow
	$(WITH_TENSORFLOW) tests/replay/tensorflow_check.py $(TENSORFLOW_CHECK_FLAGS)

bench-tensorflow: $(VENV)/.ready need-tensorflow
	$(WITH_TENSORFLOW) tests/bench/tensorflow_rates.py $(BENCH_FLAGS)
