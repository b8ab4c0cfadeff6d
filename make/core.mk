# The engine's slow checks.
.PHONY: math-check arm-check old-cpu-check

math-check: build-tests
	build/bin/math_test --gtest_brief=1 --gtest_also_run_disabled_tests

arm-check: build-tests
	@$(NEED) apt qemu-user
	@$(NEED) conda arm gxx_impl_linux-aarch64 "sysroot_linux-aarch64>=2.34"
	tests/core/arm-check

# An instruction that the dispatcher did not check for is fatal under qemu, whatever this machine's CPU has.
old-cpu-check: build
	@$(NEED) apt qemu-user
	for cpu in Haswell Nehalem; do \
	  qemu-x86_64 -cpu $$cpu build/bin/variate replay tests/conformance/receipts.jsonl | sed '/: match/d'; \
	done
