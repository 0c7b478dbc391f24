.PHONY: help build dist image listings protos dotnet-path kubernetes-path weed-path compose-path npm-packages test test-race test-full test-race-all test-bench test-cluster test-redis8 test-valkey lint bench figures k6 k6-path fuzz limits faults soak

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## build the programs into bin/
	go build -o bin/ ./cmd/...

DIST ?= dist

dist: ## write the release archives into dist/, for PLATFORMS or all six, as VERSION or as git says
	go run ./internal/support/dist -out '$(DIST)' -platforms "$$PLATFORMS" -version "$$VERSION"

ENGINE ?= $(shell docker info >/dev/null 2>&1 && echo docker || echo podman)
IMAGE ?= localhost/usher

# Only Docker's format of image has a health check.
image: ## build the container IMAGE from the Linux archive, with ENGINE: docker, or else podman
	rm -rf '$(DIST)/image'
	$(MAKE) --no-print-directory dist DIST='$(DIST)/image' PLATFORMS=linux/$(shell go env GOARCH)
	cd '$(DIST)/image' && tar -xzf usher_*.tar.gz && cd usher_*/ && BUILDAH_FORMAT=docker $(ENGINE) build -f deploy/Dockerfile -t $(IMAGE) .

listings: ## add what is new to the listings in promises/, and rewrite docs/flags.md
	USHER_TEST_UPDATE=1 go test -count 1 -run '^TestListing' ./internal/cli ./promises

protos: ## rewrite the Go code of the Agones protocol's messages; needs protoc
	go build -o bin/ google.golang.org/protobuf/cmd/protoc-gen-go
	protoc --plugin bin/protoc-gen-go --go_out . --go_opt paths=source_relative internal/agent/agones/pb/agones.proto

test: ## run the tests; those that need a missing program skip and say so
	@command -v redis-server >/dev/null || echo "redis-server is missing, so the tests on Redis are skipped"
	@if command -v npm >/dev/null; then $(MAKE) --silent $(TEST_PACKAGES); else echo "npm is missing, so the tests that use Node are skipped"; fi
	@[ -x $(K6) ] || echo "k6 is missing, so the tests of its suites are skipped; make k6-path installs it"
	USHER_TEST_K6=$(abspath $(K6)) USHER_TEST_COMPOSE=$(abspath $(COMPOSE)) USHER_TEST_DOTNET=$(abspath $(DOTNET)) USHER_TEST_WEED=$(abspath $(WEED)) go test $(TESTFLAGS) ./...

# Batches, shared views, streams, senders, and the SDK's callbacks. None of their tests needs root.
RACE_PACKAGES = ./internal/store ./internal/rooms ./internal/rooms/roomview ./internal/server/httpapi \
	./internal/server/webhook ./registry/gameserver

# The embedded store's Lua is many times slower under the detector, so a test that has the choice runs on Redis.
test-race: ## run the tests of RACE_PACKAGES, those with the most concurrency, under the race detector
	CGO_ENABLED=1 USHER_TEST_STORES=redis go test -race -short -timeout 20m $(TESTFLAGS) $(RACE_PACKAGES)

test-full: ## run the long suites, one after another: the next five, limits, short runs of faults and fuzz, and builds for macOS and Windows
	$(MAKE) test-race-all
	$(MAKE) test-bench
	$(MAKE) test-cluster
	$(MAKE) test-redis8
	$(MAKE) test-valkey
	$(MAKE) limits
	$(MAKE) faults OPERATIONS=100000
	$(MAKE) fuzz FUZZTIME=5s
	CGO_ENABLED=0 GOOS=darwin go build ./cmd/... ./registry/...
	CGO_ENABLED=0 GOOS=windows go build ./cmd/... ./registry/...

# The tests in e2e and cmd run usher as a program of its own, which the detector does not see.
test-race-all: ## run the tests of all libraries under the race detector
	$(MAKE) test-race RACE_PACKAGES='./internal/... ./loadtest/... ./registry/...'

test-bench: ## take each of the benchmark's measures once, at a small size
	USHER_ALL_MEASURES=1 go test -timeout 20m $(TESTFLAGS) ./bench

# The tests of these packages choose a store. STORE_PACKAGES=./... adds those of whole programs and the load tool.
STORE_PACKAGES = ./internal/rooms ./internal/server ./internal/server/hathora ./internal/server/metrics \
	./internal/server/webhook ./internal/store ./promises ./registry/gameserver

test-cluster: ## run the tests of STORE_PACKAGES on a Redis Cluster
	USHER_TEST_STORES=cluster go test $(TESTFLAGS) $(STORE_PACKAGES)

SERVERS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/usher-servers
REDIS8 ?= $(SERVERS)/redis-server-8.8/bin/redis-server
VALKEY ?= $(SERVERS)/valkey-server-9.1/bin/valkey-server
K6 ?= $(or $(shell command -v k6),$(SERVERS)/k6-1.2/bin/k6)
COMPOSE ?= $(SERVERS)/docker-compose/bin/docker-compose
DOTNET ?= $(or $(shell command -v dotnet),$(SERVERS)/dotnet-sdk-9.0/lib/dotnet/dotnet)
WEED ?= $(or $(shell command -v weed),$(SERVERS)/seaweedfs/bin/weed)
KUBELET ?= $(SERVERS)/kubernetes-1.34/bin/kubelet
export USHER_TEST_KUBERNETES ?= $(abspath $(dir $(KUBELET)))
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)

# Tests of failover and of moving slots start a Cluster whatever the store. STORES=redis,cluster has the others do so too.
STORES = redis

test-redis8: $(REDIS8) ## run them on Redis 8: the path in REDIS8, or conda-forge's
test-valkey: $(VALKEY) ## the same on Valkey: the path in VALKEY, or conda-forge's
test-redis8 test-valkey:
	USHER_TEST_REDIS_SERVER=$(abspath $<) USHER_TEST_STORES=$(STORES) go test $(TESTFLAGS) $(STORE_PACKAGES)

$(SERVERS)/%/bin/redis-server:
	$(call install_program,redis-server=8.8,REDIS8)
$(SERVERS)/%/bin/valkey-server:
	$(call install_program,valkey-server=9.1,VALKEY)
$(SERVERS)/%/bin/k6:
	$(call install_program,k6=1.2,K6)
$(SERVERS)/%/bin/docker-compose:
	$(call install_program,docker-compose,COMPOSE)
$(SERVERS)/%/lib/dotnet/dotnet:
	$(call install_program,dotnet-sdk=9.0.203,DOTNET)
$(SERVERS)/%/bin/weed:
	$(call install_program,seaweedfs,WEED)
$(SERVERS)/%/bin/kubelet:
	$(call install_program,$(addsuffix =1.34,kubernetes-server kubernetes-node kubernetes-client) etcd kubernetes-helm,KUBELET)

define install_program
@[ -n "$(CONDA)" ] || { echo "set $(2) to the path of $(@F), or install micromamba, mamba or conda" >&2; exit 1; }
$(CONDA) create --yes --quiet --prefix $(SERVERS)/$* --override-channels --channel conda-forge $(1) >&2
endef

JS_TOOLS = $(CURDIR)/internal/server/dashboard/node_modules/.bin

TEST_PACKAGES = e2e/dashboard/testdata/provider/node_modules e2e/hathora/node_modules e2e/hosting/testdata/agones/node_modules sdk/typescript/node_modules

lint: export DOTNET_CLI_TELEMETRY_OPTOUT = 1
# The linter's cache holds paths. One that checkouts shared would report another's files, without their nolint comments.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/.lint-cache
lint: npm-packages $(DOTNET) ## run golangci-lint, luacheck, Biome, tsc, and .NET's formatter and analyzers
	golangci-lint run
	luacheck --quiet lua bench/wrk
	npm --prefix internal/server/dashboard run --silent lint
	for dir in e2e/dashboard/testdata/provider e2e/hathora e2e/hosting/testdata/agones e2e/sdk sdk/typescript; do (cd $$dir && "$(JS_TOOLS)/biome" ci --error-on-warnings) || exit 1; done
	npm --prefix sdk/typescript run --silent lint
	for dir in sdk/csharp/Runtime e2e/sdk/testdata/dotnet; do $(DOTNET) format whitespace --folder $$dir --verify-no-changes || exit 1; done
	$(DOTNET) build --nologo --disable-build-servers sdk/csharp/Build~
	cd k6 && "$(JS_TOOLS)/biome" ci --error-on-warnings && "$(JS_TOOLS)/tsc"
	cd bench/colyseus && "$(JS_TOOLS)/biome" ci --error-on-warnings && "$(JS_TOOLS)/tsc"

npm-packages: $(TEST_PACKAGES) $(addsuffix /node_modules,internal/server/dashboard k6 bench/colyseus) ## install those that the linters and tests need

%/node_modules: %/package-lock.json
	npm --prefix $* ci --no-audit --no-fund
	touch $@

bench: build bench/colyseus/node_modules ## measure usher beside its yardsticks; needs redis-server, wrk and npm
	go build -o bin/ ./bench
	bin/bench $(BENCHFLAGS)

figures: build bench/colyseus/node_modules ## measure likewise, and rewrite the figures in docs/figures.md
	go build -o bin/ ./bench
	bin/bench -write docs/figures.md $(BENCHFLAGS)

k6: build $(K6) ## run the k6 SUITES, or all, against USHER_URL or else an usher and a Redis of their own
	go build -o bin/k6-suites ./e2e/k6
	bin/k6-suites -k6 $(abspath $(K6)) $(SUITES)

k6-path: $(K6) ## print where k6 is: the path in K6, on the PATH, or conda-forge's, which is installed if need be
	@echo $(abspath $(K6))

compose-path: $(COMPOSE) ## print where Compose is: the path in COMPOSE, or conda-forge's, which is installed if need be
	@echo $(abspath $(COMPOSE))

dotnet-path: $(DOTNET) ## print where .NET is: the path in DOTNET, on the PATH, or conda-forge's, which is installed if need be
	@echo $(abspath $(DOTNET))

kubernetes-path: $(KUBELET) ## print the folder of Kubernetes's programs, etcd and Helm: that of KUBELET, or conda-forge's, which is installed if need be
	@echo $(USHER_TEST_KUBERNETES)

weed-path: $(WEED) ## print where SeaweedFS is: the path in WEED, on the PATH, or conda-forge's, which is installed if need be
	@echo $(abspath $(WEED))

FUZZTIME ?= 3m

# Minimising is bounded by count: at a time limit Go kills its worker, and waits for that one's Redis.
# Go sometimes reports the end of its own -fuzztime as a failure. That line has no file and no input, unlike a test's.
fuzz: ## run each fuzzer for FUZZTIME; one that finds something leaves it in its package's testdata/fuzz
	@mkdir -p bin; failed=; for found in $$(grep -roE --include='*_test.go' --exclude-dir=node_modules '^func Fuzz\w+' . | sed 's/:func /:/'); do \
		echo "$$found"; \
		go test -run '^$$' -fuzz "^$${found#*:}$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x $(FUZZFLAGS) "$$(dirname "$$found")" | tee bin/fuzz.log; \
		grep -qxE 'PASS| *context deadline exceeded' bin/fuzz.log || failed="$$failed $$found"; \
	done; [ -z "$$failed" ] || { echo "failed:$$failed"; exit 1; }

limits: ## reach the limits that take thousands of requests; needs redis-server
	USHER_ALL_LIMITS=1 go test -timeout 30m -run 'TestEachCountIsReached|TestFleetKeepsItsNewest' -v ./internal/server

OPERATIONS ?= 1000000
SOAK ?= 20m

faults: ## break things under load until OPERATIONS are checked; needs redis-server
	cd e2e/faults && USHER_FAULTS_OPERATIONS=$(OPERATIONS) go test -v -timeout 40m

soak: ## churn for SOAK, and fail unless memory, goroutines and Redis end flat; needs redis-server
	cd e2e/faults && USHER_SOAK=$(SOAK) go test -v -timeout 0 -run TestSoak
