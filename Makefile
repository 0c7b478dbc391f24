.PHONY: help build test lint bench fuzz limits

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-8s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## build the programs into bin/
	go build -o bin/ ./cmd/...

test: ## run the tests; those that need a missing program skip and say so
	@command -v redis-server >/dev/null || echo "redis-server is missing, so the tests on Redis are skipped"
	@if command -v npm >/dev/null; then $(MAKE) --silent e2e/hathora/node_modules; else echo "npm is missing, so the tests with Hathora's SDK are skipped"; fi
	go test $(TESTFLAGS) ./...

lint: internal/dashboard/node_modules ## run golangci-lint, luacheck, Biome and tsc
	golangci-lint run
	luacheck --quiet lua bench/wrk
	npm --prefix internal/dashboard run --silent lint
	cd e2e/hathora && ../../internal/dashboard/node_modules/.bin/biome ci --error-on-warnings

%/node_modules: %/package-lock.json
	npm --prefix $* ci --no-audit --no-fund
	touch $@

bench: build ## measure usher beside its yardsticks; needs redis-server and wrk
	go build -o bin/ ./bench
	bin/bench $(BENCHFLAGS)

FUZZTIME ?= 3m

fuzz: ## run each fuzzer for FUZZTIME; one that finds something leaves it in its package's testdata/fuzz
	@failed=; for found in $$(grep -roE --include='*_test.go' --exclude-dir=node_modules '^func Fuzz\w+' . | sed 's/:func /:/'); do \
		echo "$$found"; \
		go test -run '^$$' -fuzz "^$${found#*:}$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 5s $(FUZZFLAGS) "$$(dirname "$$found")" || failed="$$failed $$found"; \
	done; [ -z "$$failed" ] || { echo "failed:$$failed"; exit 1; }

limits: ## reach the limits that take thousands of requests; needs redis-server
	USHER_ALL_LIMITS=1 go test -timeout 30m -run 'TestEachCountIsReached|TestFleetKeepsItsNewest' -v ./internal/server
