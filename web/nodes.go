package web

import (
	"errors"
	"maps"
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/web/stream"
	"github.com/yurt-spaces/yurt/web/ui"
)

const (
	clusterPath   = "/cluster"
	nodePoolsPath = "/cluster/pools"
	newNodePath   = "/cluster/join"

	spacesPerNode = 3 // that a node's row names
)

var backToCluster = ui.Link{Label: "Cluster", URL: clusterPath}

func (d dashboard) nodeRoutes(g *echo.Group) {
	watch := func(r request, _ stream.Events) (<-chan struct{}, error) { return d.Nodes.Watch(r.ctx, r.who) }
	g.GET(clusterPath, d.live(d.clusterPage, watch))
	g.GET(newNodePath, show(d.newNodePage))
	g.POST(nodePoolsPath, handle(func(r request) error {
		pool, err := d.Nodes.CreatePool(r.ctx, r.who, wire.NewNodePool{Name: r.FormValue("name"), Description: r.FormValue("description")})
		return r.finish(err, d.clusterPage, clusterPath, "Node pool "+pool.Name+" is created.")
	}))
	g.POST(nodePoolsPath+"/:pool/delete", handle(func(r request) error {
		return r.finish(d.Nodes.DeletePool(r.ctx, r.who, r.Param("pool")), d.clusterPage, clusterPath, "The node pool is deleted.")
	}))

	g.GET("/cluster/nodes/:node", d.live(d.nodePage, watch))
	g.POST("/cluster/nodes/:node/service", handle(func(r request) error {
		node, err := d.Nodes.SetInService(r.ctx, r.who, r.Param("node"), r.FormValue("in_service") == "true")
		return r.finish(err, d.nodePage, nodeURL(node), "")
	}))
	g.GET("/cluster/nodes/:node/impact", show(d.nodeImpactPage))
	g.POST("/cluster/nodes/:node/drain", handle(func(r request) error {
		impact, err := d.Nodes.Drain(r.ctx, r.who, r.Param("node"), wire.Drain{Deadline: r.FormValue("deadline")})
		return r.finish(err, d.nodeImpactPage, nodeURL(impact.Node), "The drain has begun.")
	}))
	g.POST("/cluster/nodes/:node/remove", handle(func(r request) error {
		impact, err := d.Nodes.Remove(r.ctx, r.who, r.Param("node"))
		return r.finish(err, d.nodeImpactPage, clusterPath, "Node "+impact.Node.Name+" is removed.")
	}))
}

func nodeURL(node wire.Node) string { return "/cluster/nodes/" + node.ID }

// spacesOn is the address of everyone's spaces with a "node" or a "pool".
func spacesOn(filter, name string) string { return link("/spaces", "all", "true", filter, name) }

type clusterOverview struct {
	wire.Cluster
	pool string
	list listed[wire.Node]
}

var nodeListing = listing[wire.Node]{
	noun: "node", hint: "name, state, labels or drivers", sort: "node", live: true,
	words: func(n wire.Node) []string {
		words := []string{n.Name, n.ID, string(n.State), n.Datacenter, n.Class, n.Address}
		return slices.Concat(words, labelsOf(n), textsOf(n.Drivers), textsOf(n.Plugins), textsOf(n.Networks))
	},
	columns: []column[wire.Node]{
		by("Node", func(n wire.Node) string { return n.Name }),
		by("State", func(n wire.Node) wire.NodeState { return n.State }),
		{label: "Drivers and plugins"},
		by("CPU", func(n wire.Node) float64 { return reservedShare(n.CPU) }),
		by("Memory", func(n wire.Node) float64 { return reservedShare(n.Memory) }),
		by("Spaces", func(n wire.Node) int { return len(n.Spaces) }),
	},
}

func reservedShare(amount wire.Reserved) float64 {
	return float64(amount.Reserved) / float64(max(amount.Total, 1))
}

func (d dashboard) clusterPage(r request) (templ.Component, error) {
	cluster, err := d.Nodes.Cluster(r.ctx, r.who)
	pool := r.QueryParam("pool")
	inPool := slices.DeleteFunc(slices.Clone(cluster.Nodes), func(node wire.Node) bool { return pool != "" && node.Pool != pool })
	return clusterView(clusterOverview{cluster, pool, nodeListing.of(r, link(clusterPath, "pool", pool), inPool)}), err
}

func labelsOf(node wire.Node) (labels []string) {
	for _, name := range slices.Sorted(maps.Keys(node.Labels)) {
		labels = append(labels, name+"="+node.Labels[name])
	}
	return labels
}

// blind reports whether Yurt's token may not see nodes. Otherwise there is at least the default pool, or a node in another.
func (c clusterOverview) blind() bool { return len(c.Nodes)+len(c.Pools) == 0 && len(c.Missing) > 0 }

var nodeSpaceListing = listing[wire.NodeSpace]{
	noun: "space", hint: "name, owner, state or template", sort: "space", live: true,
	words: func(s wire.NodeSpace) []string { return []string{s.FullName(), string(s.State), s.Template} },
	columns: []column[wire.NodeSpace]{
		by("Space", wire.NodeSpace.FullName),
		by("State", func(s wire.NodeSpace) wire.State { return s.State }),
		by("Template", func(s wire.NodeSpace) string { return s.Template }),
	},
}

func (d dashboard) nodePage(r request) (templ.Component, error) {
	node, err := d.Nodes.Get(r.ctx, r.who, r.Param("node"))
	if err != nil {
		return nil, err
	}
	missing, err := d.Nodes.MissingToChange(r.ctx, r.who)
	return nodeView(node, nodeSpaceListing.of(r, nodeURL(node), node.Spaces), missing), err
}

func (d dashboard) nodeImpactPage(r request) (templ.Component, error) {
	impact, err := d.Nodes.Impact(r.ctx, r.who, r.Param("node"))
	if err != nil {
		return nil, err
	}
	missing, err := d.Nodes.MissingToChange(r.ctx, r.who)
	return nodeImpactView(impact, missing), err
}

func (d dashboard) newNodePage(r request) (templ.Component, error) {
	node := wire.NewNode{Pool: r.QueryParam("pool"), Datacenter: r.QueryParam("datacenter")}
	config, err := d.Nodes.Config(r.ctx, r.who, node)
	if faults, faulty := errors.AsType[wire.FieldErrors](err); faulty {
		return newNodeView(node, "", faults.Error()), nil
	}
	return newNodeView(node, config.HCL, ""), err
}

func nodeTone(state wire.NodeState) ui.Tone {
	switch {
	case state == wire.NodeInService:
		return ui.Good
	case state.Dead():
		return ui.Danger
	}
	return ui.Warn
}
