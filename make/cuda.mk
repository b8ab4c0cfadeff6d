# The CUDA back end. Neither target requires a GPU: see docs/gpu.md.
.PHONY: cuda-tools cuda-check gpu-check

CUDA_TOOLS := $(VARIATE_TOOLS)/cuda/nvidia/cu13
CUDA_TREE := build/wheel-check-tree
CUDA_LIBRARY := $(CUDA_TREE)/core/backends/cuda/libvariate_cuda.a
GPU_CHECK := build/gpu-check
GPU_CHECK_LIMIT_MIB := 50

# CMake finds the toolkit by the unversioned library name, which the wheel lacks.
cuda-tools:
	@$(NEED) pip cuda $$(sed 's/#.*//' deploy/release/cuda.txt)
	@ln -sf libcudart.so.13 $(CUDA_TOOLS)/lib/libcudart.so

# Builds the kernels, in the tree of `make wheel-check`, and checks their code. Then checks that check-ptx rejects what
# nvcc generates by default.
cuda-check: configure-wheel-check
	cmake --build $(CUDA_TREE) -j $(JOBS) --target variate_cuda variate_cuda_api
	$(CUDA_TOOLS)/bin/cuobjdump --dump-ptx $(CUDA_LIBRARY) | tests/cuda/check-ptx
	PATH=$(CUDA_TOOLS)/bin:$$PATH python3 tests/cuda/report_kernels.py cuobjdump $(CUDA_LIBRARY)
	@for case in contractible: minimum: approximate:--prec-div=false flushing:--ftz=true; do \
	  $(CUDA_TOOLS)/bin/nvcc $${case#*:} -ptx -o $(CUDA_TREE)/inexact.ptx tests/cuda/inexact.cu; \
	  [[ $$(tests/cuda/check-ptx <$(CUDA_TREE)/inexact.ptx 2>&1) == *$${case%:*}* ]] || \
	    { echo "check-ptx missed a fault: $${case%:*}" >&2; exit 1; }; \
	done

# Builds a directory to copy to a machine with a GPU, and runs it here. Exit code 2 means that there is no GPU.
gpu-check: release-tools $(VENV)/.packages
	@cmake --preset gpu-check --log-level=WARNING -DPython_EXECUTABLE=$(CURDIR)/$(PYTHON) $(CMAKE_FLAGS)
	cmake --build $(RELEASE_TREE) -j $(JOBS) --target variate-server variate_command variate-gpu-check variate_engine
	$(BUNDLE) --out $(GPU_CHECK) $(RELEASE_TREE)/bin/{variate-server,variate,variate-gpu-check} \
	  --module $(RELEASE_TREE)/tests/cuda/on_gpu/engine/variate_engine.abi3.so
	$(VARIATE_TOOLS)/release/bin/*-linux-gnu-strip $(GPU_CHECK)/bin/* $(GPU_CHECK)/lib/lib{stdc++,gcc_s}.so.*
	cp -r client/python/src/variate $(GPU_CHECK)/python
	cp tests/cuda/on_gpu/{run,peers.py,test_torch.py} tests/python/test_gpu.py tests/conformance/receipts.jsonl $(GPU_CHECK)
	tar --create --xz --file $(GPU_CHECK).tar.xz --directory build gpu-check
	@size=$$(du -m $(GPU_CHECK).tar.xz | cut -f1); echo "$(GPU_CHECK).tar.xz is $$size MiB"; ((size < $(GPU_CHECK_LIMIT_MIB)))
	@$(GPU_CHECK)/run || { (($$? == 2)) && echo "Extract $(GPU_CHECK).tar.xz on a machine with a GPU, and start gpu-check/run."; }
