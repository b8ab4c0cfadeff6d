# The wheels of the client and the engine. Each target builds the core in build/TARGET-tree with the CMake preset of
# its name, writes both wheels to build/TARGET, and tests them in a new virtual environment.
.PHONY: wheel wheel-check wheel-python-tools configure-wheel configure-wheel-check

WHEEL_PLATFORM := manylinux_2_28_x86_64
WHEEL_TOOLS := $(VARIATE_TOOLS)/wheel
WHEEL_PYTHON := PATH=$(WHEEL_TOOLS)/bin:$$PATH PYTHONPATH=$(VARIATE_TOOLS)/wheel-python python3
PIP_WHEEL := -m pip wheel --quiet --disable-pip-version-check --no-deps

wheel-python-tools:
	@$(NEED) pip wheel-python $$(sed 's/#.*//' deploy/release/wheel-tools.txt)

configure-wheel configure-wheel-check: configure-%: cuda-tools
	$(call install-pinned,wheel,deploy/release/wheel.txt,build/$*-tree)
	@cmake --preset $* --log-level=WARNING $(CMAKE_FLAGS)

# Only the check installs PyTorch, for the tests that are marked `frameworks`.
wheel-check: PYTEST_FLAGS += -m ''
wheel-check: need-frameworks

wheel wheel-check: TREE = $(CURDIR)/build/$@-tree
wheel wheel-check: %: configure-% wheel-python-tools
	cmake --build $(TREE) -j $(JOBS) --target variate_core
	@rm -rf build/$@ $(TREE)/{notices,unrepaired}
	$(WHEEL_PYTHON) deploy/release/notices.py --tools $(WHEEL_TOOLS) --out $(TREE)/notices
	$(WHEEL_PYTHON) $(PIP_WHEEL) --no-build-isolation --wheel-dir $(TREE)/unrepaired client/python/engine \
	  -C build-dir=$(TREE)/engine -C cmake.toolchain-file=$(CURDIR)/deploy/release/wheel-toolchain.cmake \
	  -C cmake.define.VARIATE_RELEASE_TOOLS=$(WHEEL_TOOLS) -C cmake.define.VARIATE_BUILD_DIR=$(TREE) \
	  -C cmake.define.VARIATE_NOTICES_DIR=$(TREE)/notices
	$(WHEEL_PYTHON) -m auditwheel repair --plat $(WHEEL_PLATFORM) --only-plat --wheel-dir build/$@ $(TREE)/unrepaired/*.whl
	python3 $(PIP_WHEEL) --wheel-dir build/$@ client/python
	VARIATE_WHEELS=$(CURDIR)/build/$@ $(WHEEL_PYTHON) -m pytest -q --noconftest tests/wheel/check_wheel.py $(PYTEST_FLAGS)
	@ls -sh build/$@/*.whl
