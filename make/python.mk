# The Python package, and the one virtual environment in which every pytest suite runs.
.PHONY: python-core test-python test-python-frameworks test-python-packages lint-python format-python
.PHONY: need-frameworks generate-python bench-python

PYTHON_SOURCE := client/python/src
ENGINE_BUILD := $(VENV)/engine
# Makes the package and the stable-ABI engine importable from another environment.
WITH_VARIATE := PYTHONPATH=$(abspath $(PYTHON_SOURCE)):$(abspath $(ENGINE_BUILD))
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check --root-user-action=ignore

$(VENV)/.packages: tests/requirements.txt client/python/pyproject.toml
	python3.15 -m venv $(VENV)
	$(PYTHON) $(PIP_INSTALL) --upgrade -r tests/requirements.txt --editable client/python
	@touch $@

# Built as pip would build it, but in a persistent directory, so that a change in the core costs only a link step.
$(VENV)/.ready: $(VENV)/.packages python-core
	@test -f $(ENGINE_BUILD)/build.ninja || cmake -S client/python/engine -B $(ENGINE_BUILD) -G Ninja \
	  -DPython_EXECUTABLE=$(abspath $(PYTHON)) --log-level=WARNING
	cmake --build $(ENGINE_BUILD) -j $(JOBS)
	@for site in $(VENV)/lib/python*/site-packages; do echo $(abspath $(ENGINE_BUILD)) >$$site/variate_engine.pth; done
	@touch --reference $(ENGINE_BUILD)/variate_engine.abi3.so $@

python-core:
	@test -f build/build.ninja || $(MAKE) build
	cmake --build build -j $(JOBS) --target variate_core

test: test-python
test-python: build $(VENV)/.ready
	@$(NEED) apt openssl
	$(PYTHON) -m pytest -q -n $(JOBS) $(PYTEST_FLAGS)

test-python-packages: build $(VENV)/.ready
	$(PYTHON) -m pytest -q -m packages tests/python

# conda-forge has the small, CPU-only build of PyTorch, whose latest release requires Python 3.13.
FRAMEWORKS := $(VARIATE_TOOLS)/frameworks
need-frameworks:
	@$(NEED) conda frameworks python=3.13 pip pytorch-cpu=2.14
	@$(FRAMEWORKS)/bin/python $(PIP_INSTALL) grpcio jax ml_dtypes protobuf pyarrow pytest

test-python-frameworks: build $(VENV)/.ready need-frameworks
	$(WITH_VARIATE) $(FRAMEWORKS)/bin/python -m pytest -q -m frameworks tests/python/test_frameworks.py

bench: bench-python
bench-python: build $(VENV)/.ready
	$(PYTHON) tests/bench/python_client.py $(BENCH_FLAGS)

lint: lint-python
lint-python: $(VENV)/.packages
	$(VENV)/bin/ruff check --quiet
	$(VENV)/bin/ruff format --quiet --diff
	$(VENV)/bin/mypy --config-file client/python/pyproject.toml $(PYTHON_SOURCE) client/python/*.py

format: format-python
format-python: $(VENV)/.packages
	$(VENV)/bin/ruff check --quiet --fix-only
	$(VENV)/bin/ruff format --quiet

generate-python: $(VENV)/.ready
	@$(NEED) apt protobuf-compiler
	protoc -I proto --python_out=$(PYTHON_SOURCE) --pyi_out=$(PYTHON_SOURCE) proto/variate/v1/*.proto
	$(PYTHON) client/python/generate_distributions.py
