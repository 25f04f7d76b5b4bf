package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/cli/browser"
	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

var showPorts = table("Nothing listens in this space, and its template declares no app.",
	[]string{"PORT", "APP", "STATE", "OPEN TO", "URL"}, func(port wire.Port) console.Row {
		return console.Row{port.Port, cmp.Or(port.App, "-"), port.State, port.Audience, cmp.Or(port.URL, "-")}
	})

func portsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "ports NAME", Short: "List a space's apps and ports with their URLs, or share one", Args: cobra.ExactArgs(1),
		Long: `List the apps that a space's template declares and the ports that it listens on.
Each is private until it is shared, and again after the next stop.`,
		Example: `  yurt ports api
  yurt ports api --share 3000
  yurt ports api --share editor --public
  yurt ports api --unshare 3000`,
		ValidArgsFunction: byPosition(spaceNames),
	}
	share := cmd.Flags().String("share", "", "open this port or app to everyone who is signed in")
	public := cmd.Flags().Bool("public", false, "with --share: to anyone, if an admin allows that")
	unshare := cmd.Flags().String("unshare", "", "make this port or app private again")
	cmd.MarkFlagsMutuallyExclusive("share", "unshare")
	return gives(cmd, func(ctx context.Context, s *session, args []string) (ports []wire.Port, err error) {
		switch {
		case *public && *share == "":
			err = errors.New("--public needs --share PORT")
		case *public:
			err = s.share(ctx, args[0], *share, wire.Anyone)
		case *share != "":
			err = s.share(ctx, args[0], *share, wire.SignedIn)
		case *unshare != "":
			err = s.share(ctx, args[0], *unshare, wire.OwnerOnly)
		}
		if err != nil {
			return nil, err
		}
		return s.api.Ports(ctx, args[0])
	}, showPorts)
}

func (s *session) share(ctx context.Context, ref, which string, audience wire.Audience) error {
	number, err := strconv.Atoi(which)
	if err != nil {
		port, err := s.findPort(ctx, ref, which)
		if err != nil {
			return err
		}
		number = port.Port
	}
	return s.api.Share(ctx, ref, number, audience)
}

// findPort finds an app by name or a port by number, and with "" the first of them.
func (s *session) findPort(ctx context.Context, ref, which string) (wire.Port, error) {
	ports, err := s.api.Ports(ctx, ref)
	if err != nil {
		return wire.Port{}, err
	}
	at := slices.IndexFunc(ports, func(port wire.Port) bool {
		return which == "" || strings.EqualFold(which, port.App) || which == strconv.Itoa(port.Port)
	})
	if at < 0 {
		return wire.Port{}, fmt.Errorf("%s has no %s; `yurt ports %[1]s` lists what it has", ref, strings.TrimSpace("app or port "+which))
	}
	return ports[at], nil
}

func openCommand() *cobra.Command {
	return does(&cobra.Command{
		Use: "open NAME [APP|PORT]", Short: "Open an app or a port in the browser", Args: cobra.RangeArgs(1, 2),
		Long: `Print the URL of an app or a port, by default the first, and on a terminal open it.`,
		Example: `  yurt open api editor
  curl -H "Yurt-Token: $YURT_TOKEN" "$(yurt open api 3000)"`,
		ValidArgsFunction: byPosition(spaceNames),
	}, func(ctx context.Context, s *session, args []string) error {
		port, err := s.findPort(ctx, args[0], optional(args, 1))
		if err != nil {
			return err
		}
		if port.URL == "" {
			return fmt.Errorf("this server has no --apps-domain; `yurt forward %s %d` reaches the port", args[0], port.Port)
		}
		s.Printf("%s", port.URL)
		browse(s.Console, port.URL)
		return nil
	})
}

// browse opens a web page for someone who sits at this machine. The caller has printed its URL for everyone else.
func browse(c *console.Console, url string) {
	_, watched := console.Terminal(c.Out)
	if watched && os.Getenv("SSH_CONNECTION") == "" && (strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://")) {
		browser.Stdout, browser.Stderr = io.Discard, io.Discard
		_ = browser.OpenURL(url)
	}
}

func sharingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "sharing", Short: "Show or set whether ports may be opened to anyone", Args: cobra.NoArgs,
		Example: `  yurt sharing --allow-public
  yurt sharing --allow-public=false`,
	}
	allow := cmd.Flags().Bool("allow-public", false, "for admins: let owners open ports to anyone; false also makes such ports private")
	return gives(cmd, func(ctx context.Context, s *session, _ []string) (wire.AppPolicy, error) {
		if policy := (wire.AppPolicy{AllowPublic: *allow}); cmd.Flags().Changed("allow-public") {
			return policy, s.api.SetAppPolicy(ctx, policy)
		}
		return s.api.AppPolicy(ctx)
	}, func(c *console.Console, policy wire.AppPolicy) {
		c.Printf("Ports may be opened to %s.", cmp.Or(when(policy.AllowPublic, "anyone"), "signed-in users only"))
	})
}
