# Building needs Go and a C compiler. Only `make generate` and `make lint` also need Node.js.

# With one set of flags, building, linting and testing share what they compile.
export GOFLAGS := $(sort $(shell go env GOFLAGS) -trimpath)
GO_BUILD := go build -ldflags '-s -w'
# Property tests draw the same cases on every run.
export RAPID_SEED ?= 1

.PHONY: run build dist nomad test bench bench-wide soak lint generate clean

run: build nomad
	exec bin/yurt server --local $(ARGS)

build:
	$(GO_BUILD) -o bin/yurt ./cmd/yurt
	CGO_ENABLED=0 $(GO_BUILD) -o bin/yurt-agent ./cmd/yurt-agent

DIST ?= dist

dist:
	scripts/dist.sh "$(DIST)"

nomad: bin/nomad

bin/nomad:
	scripts/nomad.sh $@

# Most tests wait on Nomad rather than compute, so more run at once than there are cores.
# `make lint` runs vet.
GO_TEST = go test -vet=off -count=1 -timeout 15m -parallel 6 $(TESTFLAGS)

test: nomad
	-scripts/test-tools.sh
	-$(MAKE) web/node_modules
	$(GO_TEST) ./...
	YURT_TEST_DATABASE=postgres $(GO_TEST) ./model ./control/... ./e2e

# ROWS is a pattern for the groups of rows to measure, such as ROWS=start or ROWS='api|fleet'.
bench: nomad
	go test ./e2e -run '^$$' -bench 'Table/($(ROWS))' -benchtime 1x -timeout 30m

bench-wide: nomad
	go test ./e2e -run '^$$' -bench Wide -benchtime 1x -timeout 30m

# As in: make soak SOAKFLAGS='-seed 7 -operations 300 -faults 30'
soak: nomad
	go test -count=1 -v -run '^TestSoak$$' -timeout 2h ./e2e -operations 1000 -faults 100 $(SOAKFLAGS)

lint: web/node_modules
	golangci-lint run
	go vet ./...
	cd web && npm run --silent lint && npm run --silent typecheck

generate: web/node_modules
	cd web && npm run --silent build
	go tool templ generate -path web
	go generate ./...

web/node_modules: web/package-lock.json
	cd web && npm ci --no-audit --no-fund
	touch $@

clean:
	rm -rf bin dist web/node_modules
