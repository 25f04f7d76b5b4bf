package main

import (
	"slices"
	"testing"

	"github.com/yurt-spaces/yurt/client/wire"
)

func TestACauseThatNodesShareIsToldOnce(t *testing.T) {
	nodes := []wire.NodeImage{{Node: "a", Image: "go", Detail: "disk full"}, {Node: "b", Image: "go", Detail: "disk full"}, {Node: "c", Image: "go"}}
	for _, name := range []string{"a", "b", "c", "d"} {
		nodes = append(nodes, wire.NodeImage{Node: name, Image: "absent", Detail: "manifest unknown"})
	}
	if got, want := imageNews(nodes), []string{"absent on 4 nodes: manifest unknown", "go on a, b: disk full"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
