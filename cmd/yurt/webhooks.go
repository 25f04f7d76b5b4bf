package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

var webhookNames = fromServer((*client.Client).Webhooks, func(hook wire.Webhook) string { return hook.Name })

func webhookCommand() *cobra.Command {
	return group(&cobra.Command{Use: "webhook", Short: "Post events to other systems"},
		webhookCreateCommand(), webhookListCommand(), webhookTestCommand(), webhookLogCommand(), webhookDeleteCommand())
}

func webhookCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create NAME URL", Short: "Add a webhook and print its secret, this once", Args: cobra.ExactArgs(2),
		Example: "  yurt webhook create alerts https://hooks.example.com/yurt --event space.failed --event 'user.*'",
	}
	events := cmd.Flags().StringSlice("event", nil, "a type of event to send, or a pattern with * (default: all)")
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.Webhook, error) {
		return s.api.CreateWebhook(ctx, wire.NewWebhook{Name: args[0], URL: args[1], Events: *events})
	}, func(c *console.Console, hook wire.Webhook) { c.Printf("%s", hook.Secret) })
}

func webhookListCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List webhooks", Args: cobra.NoArgs,
		Example: "  yurt webhook list",
	}, func(ctx context.Context, s *session, _ []string) ([]wire.Webhook, error) {
		return s.api.Webhooks(ctx)
	}, table("There are no webhooks.", []string{"NAME", "RECEIVER", "EVENTS"}, func(hook wire.Webhook) console.Row {
		return console.Row{hook.Name, hook.URL, hook.Subscription()}
	}))
}

func webhookTestCommand() *cobra.Command {
	return does(&cobra.Command{
		Use: "test NAME", Short: "Send a webhook one event, and say what came of it", Args: cobra.ExactArgs(1),
		Example: "  yurt webhook test alerts", ValidArgsFunction: byPosition(webhookNames),
	}, func(ctx context.Context, s *session, args []string) error {
		delivery, err := s.api.TestWebhook(ctx, args[0])
		if err == nil && delivery.State != wire.Delivered {
			return fmt.Errorf("the test was not delivered: %s", delivery.Outcome)
		}
		return s.donef(err, "Delivered: %s", delivery.Outcome)
	})
}

func webhookLogCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "log NAME", Short: "List a webhook's latest deliveries, newest first", Args: cobra.ExactArgs(1),
		Example: "  yurt webhook log alerts", ValidArgsFunction: byPosition(webhookNames),
	}, func(ctx context.Context, s *session, args []string) ([]wire.Delivery, error) {
		return s.api.Deliveries(ctx, args[0])
	}, table("Nothing has been sent yet.", []string{"TIME", "EVENT", "STATE", "ATTEMPTS", "NEXT ATTEMPT", "OUTCOME"}, func(d wire.Delivery) console.Row {
		return console.Row{d.CreatedAt.Local().Format(time.DateTime), d.Event, d.State, d.Attempts, instant(d.NextAttempt), d.Outcome}
	}))
}

func webhookDeleteCommand() *cobra.Command {
	return does(&cobra.Command{
		Use: "delete NAME", Short: "Remove a webhook, and whatever it has not yet been sent", Args: cobra.ExactArgs(1),
		Example: "  yurt webhook delete alerts", ValidArgsFunction: byPosition(webhookNames),
	}, func(ctx context.Context, s *session, args []string) error {
		return s.donef(s.api.DeleteWebhook(ctx, args[0]), "Deleted %s", args[0])
	})
}
