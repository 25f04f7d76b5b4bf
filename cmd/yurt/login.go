package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/login"
)

const loginPoll = 500 * time.Millisecond

func loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "login URL", Short: "Sign in to a server", Args: cobra.ExactArgs(1),
		Long: `Sign in by approving a one-time code in the dashboard, from a browser on any machine, or
with an API token. The token is saved, readable only by you, in your configuration folder.
YURT_URL and YURT_TOKEN win over what is saved. The saved token goes to no other URL.`,
		Example: `  yurt login https://yurt.example.com
  yurt admin token | yurt login http://127.0.0.1:7420 --token-stdin`,
	}
	token := cmd.Flags().String("token", "", "the API token; other users of this machine can see arguments")
	fromStdin := cmd.Flags().Bool("token-stdin", false, "read the token from standard input")
	cmd.MarkFlagsMutuallyExclusive("token", "token-stdin")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c := consoleOf(cmd)
		url, err := login.ParseURL(args[0])
		if err != nil {
			return err
		}
		if *fromStdin {
			*token, err = c.Secret("API token for " + url + ": ")
		} else if !cmd.Flags().Changed("token") {
			*token, err = tokenThroughBrowser(cmd.Context(), c, url)
		}
		if err != nil {
			return err
		}
		return signIn(cmd.Context(), c, login.Login{URL: url, Token: strings.TrimSpace(*token)})
	}
	return cmd
}

// tokenThroughBrowser asks the server until someone has answered. It listens on no port, so it works over SSH too.
func tokenThroughBrowser(ctx context.Context, c *console.Console, url string) (string, error) {
	api := &client.Client{URL: url}
	machine, _ := os.Hostname() // it only helps to tell tokens apart
	pending, err := api.BeginLogin(ctx, fmt.Sprintf("yurt login on %.64s", machine))
	if err != nil {
		return "", err
	}
	c.Notef("Open this page in any browser, and approve the code %s:\n\n  %s\n", pending.Code, pending.URL)
	go browse(c, pending.URL)
	for ; ; time.Sleep(loginPoll) {
		if token, err := api.ClaimLogin(ctx, pending); err != nil || token.Secret != "" {
			return token.Secret, err
		}
	}
}

func signIn(ctx context.Context, c *console.Console, given login.Login) error {
	if given.Token == "" {
		return errors.New("no token was given; pipe one to --token-stdin, or leave the flag out to use the browser")
	}
	me, err := (&client.Client{URL: given.URL, Token: given.Token}).Me(ctx)
	if err != nil {
		return err
	}
	if err := login.Save(given); err != nil {
		return err
	}
	c.Printf("Signed in to %s as %s", given.URL, me.Username)
	if current, _ := login.Current(); current != given {
		c.Warnf("%s or %s is set, and wins over this login", login.EnvURL, login.EnvToken)
	}
	return nil
}

func logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use: "logout", Short: "Forget the saved login", Args: cobra.NoArgs,
		Long:    `Forget the saved login. Its token stays valid until "yurt token revoke" ends it.`,
		Example: "  yurt logout",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := login.Forget(); err != nil {
				return err
			}
			c := consoleOf(cmd)
			c.Printf("Signed out")
			if os.Getenv(login.EnvToken) != "" {
				c.Warnf("%s is still set", login.EnvToken)
			}
			return nil
		},
	}
}

func whoamiCommand() *cobra.Command {
	type identity struct {
		wire.User
		URL string `json:"url"`
	}
	return gives(&cobra.Command{
		Use: "whoami", Short: "Show who you are, and on which server", Args: cobra.NoArgs,
		Example: "  yurt whoami",
	}, func(ctx context.Context, s *session, _ []string) (identity, error) {
		me, err := s.api.Me(ctx)
		return identity{me, s.api.URL}, err
	}, func(c *console.Console, me identity) {
		c.Fields(console.Row{"User", me.Username}, console.Row{"E-mail", me.Email}, console.Row{"Role", me.Role}, console.Row{"Server", me.URL})
	})
}
