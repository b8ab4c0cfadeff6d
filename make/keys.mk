# 100,000 text keys in one call, beside the same requests in batches, from every client.
.PHONY: bench-keys

bench-keys: build-tests $(VENV)/.ready need-go need-typescript need-java
	cmake --build build --target keys_bench
	@printf '\n| Client | With keys, ms | In batches, ms | Ratio |\n| --- | --- | --- | --- |\n'
	@build/tests/client_cpp/keys_bench
	@$(IN_GO) go test -run='^$$' -bench=Keys -benchtime=1x . | grep -o '| Go .*'
	@$(MAVEN) --quiet test-compile exec:exec -Dbenchmark=KeysBenchmark
	@$(IN_TYPESCRIPT) npx tsc; node test/bench-keys.js
	@$(PYTHON) tests/bench/python_client.py --keys
