# Building needs Go and a C compiler. Only `make generate` and `make lint` also need Node.js.

GO_BUILD := go build -trimpath -ldflags '-s -w'
# Property tests draw the same cases on every run.
export RAPID_SEED ?= 1

.PHONY: run build nomad test lint generate clean

run: build nomad
	exec bin/yurt server --local $(ARGS)

build:
	$(GO_BUILD) -o bin/yurt ./cmd/yurt
	CGO_ENABLED=0 $(GO_BUILD) -o bin/yurt-agent ./cmd/yurt-agent

nomad: bin/nomad

bin/nomad:
	scripts/nomad.sh $@

clean:
	rm -rf bin dist
