package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func templateImagesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "images NAME", Short: "Show a template's images, pull them onto the nodes, or remove them",
		Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(templateNames),
		Long: `Show a template's Docker images, and which nodes hold them.

With --pull, every node that could run the template pulls its images and holds them, as do nodes
that join later. With --remove they let go, and Nomad removes the images that no task uses.`,
		Example: `  yurt template images go --pull
  yurt template images go
  yurt template images go --remove`,
	}
	pull := cmd.Flags().Bool("pull", false, "pull and hold them, or try again")
	remove := cmd.Flags().Bool("remove", false, "let go of them")
	cmd.MarkFlagsMutuallyExclusive("pull", "remove")
	noWait, asJSON := noWaitFlag(cmd), jsonFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) (err error) {
		var images wire.Images
		switch {
		case *pull:
			images, err = s.api.PullImages(ctx, args[0], client.NoWait)
		case *remove:
			images, err = s.api.RemoveImages(ctx, args[0], client.NoWait)
		default:
			images, err = s.api.Images(ctx, args[0])
		}
		if err == nil && (*pull || *remove) && !*noWait {
			images, err = s.settleImages(ctx, images)
		}
		if err != nil {
			return err
		}
		err = printResult(s, *asJSON, images, showImages)
		if *pull && images.State == wire.ImagesFailed {
			return errors.New("not every node has every image")
		}
		return err
	})
}

// settleImages shows the nodes' progress until none is at work.
func (s *session) settleImages(ctx context.Context, images wire.Images) (wire.Images, error) {
	return poll(ctx, s, images, func(latest wire.Images) string {
		return when(!latest.Settled(), cmp.Or(strings.Join(imageNews(latest.Nodes), "; "), "Waiting for the nodes"))
	}, func() (wire.Images, error) { return s.api.Images(ctx, images.Template) })
}

// imageNews is what the nodes say of their images. What several say alike is told once.
func imageNews(nodes []wire.NodeImage) (news []string) {
	const mostNamed = 3
	type saying struct{ image, detail string }
	sayers := map[saying][]string{}
	for _, node := range nodes {
		if said := (saying{node.Image, node.Detail}); node.Detail != "" {
			sayers[said] = append(sayers[said], node.Node)
		}
	}
	for said, names := range sayers {
		where := join(names)
		if len(names) > mostNamed {
			where = fmt.Sprintf("%d nodes", len(names))
		}
		news = append(news, fmt.Sprintf("%s on %s: %s", said.image, where, said.detail))
	}
	slices.Sort(news)
	return news
}

func showImages(c *console.Console, images wire.Images) {
	switch {
	case len(images.Nodes) > 0:
		console.Table(c, images.Nodes, "", []string{"NODE", "IMAGE", "STATE"}, func(node wire.NodeImage) console.Row {
			return console.Row{node.Node, node.Image, string(node.State)}
		})
		for _, line := range imageNews(images.Nodes) {
			c.Printf("%s", line)
		}
	case len(images.Images) == 0:
		c.Printf("%s names no Docker image that can be pulled ahead", images.Template)
	case images.State == wire.ImagesPulling:
		c.Printf("The nodes are about to pull %s", join(images.Images))
	default:
		c.Printf("No node holds %s", join(images.Images))
	}
	for _, name := range images.Skipped {
		c.Warnf("%s is left out: its name depends on the user, the space or a required variable", name)
	}
	if images.Reason != "" {
		c.Warnf("%s", images.Reason)
	}
}
