# variate.torch, in the environment of `make need-frameworks`.
.PHONY: test-torch bench-torch

# The tests' engine has the host double in place of CUDA: see tests/pytorch/CMakeLists.txt.
HOST_GPU_ENGINE := build/tests/pytorch/engine

test-torch: $(VENV)/.packages need-frameworks
	@$(NEED) apt $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@$(FRAMEWORKS)/bin/python $(PIP_INSTALL) transformers
	@cmake --preset tests $(CMAKE_FLAGS) --log-level=WARNING -DPython_EXECUTABLE=$(abspath $(PYTHON))
	cmake --build build -j $(JOBS) --target variate_engine
	PYTHONPATH=$(abspath $(PYTHON_SOURCE)):$(abspath $(HOST_GPU_ENGINE)) \
	  $(FRAMEWORKS)/bin/python -m pytest -q tests/pytorch $(PYTEST_FLAGS)

bench: bench-torch
bench-torch: $(VENV)/.ready need-frameworks
	$(WITH_VARIATE) $(FRAMEWORKS)/bin/python tests/bench/torch_operators.py $(BENCH_FLAGS)
