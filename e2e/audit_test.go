package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
)

func TestTheAuditLogTellsAllButSecrets(t *testing.T) {
	t.Parallel()
	s, ctx := sharedServer(t), t.Context()
	ana := s.NewUser(t, "admin")
	planted := unique("planted")
	check(t, ana.SetSecret(ctx, false, "key", planted))
	must(ana.SetPreferences(ctx, wire.Preferences{Env: map[string]string{"KEY": planted}}))(t)
	ana.NewTemplate(t, "# "+planted+"\n"+rawTemplate("", ""))
	hook := must(ana.CreateWebhook(ctx, wire.NewWebhook{Name: ana.Name, URL: s.URL + "/" + planted, Events: []string{"no.such"}}))(t)
	check(t, ana.DeleteWebhook(ctx, hook.Name))
	session := sessionOf(t, ana)

	space, port := spaceWithApp(t, ana)
	ana.CLI(t, "exec", space.Name, "--", "echo", planted)
	ana.Sh(t, space.ID, "true")
	const requests = 5
	for range requests {
		wantGet(t, http.StatusOK, port.URL, "Yurt-Token", ana.Token)
	}
	must(ana.Stop(ctx, space.ID, client.UntilSettled))(t)

	var story strings.Builder
	query := wire.AuditQuery{AuditFilter: wire.AuditFilter{Actor: strings.ToUpper(ana.Name), Since: "1h"}, Limit: 4}
	for more := true; more; more = query.Cursor != "" {
		page := must(ana.Audit(ctx, query))(t)
		for _, entry := range page.Items {
			fmt.Fprintln(&story, entry.Address, entry.Action, entry.Subject, entry.Changes)
		}
		query.Cursor = page.Next
	}
	full := space.Name + "@" + ana.Name
	wantText(t, story.String(), "127.0.0.1 secret.create "+ana.Name+" / key", "env: (hidden)", "127.0.0.1 user.sign_in "+ana.Name,
		"space.create "+full, "connect.exec "+full+" [program: /bin/sh]",
		"127.0.0.1 connect.exec "+full+" [program: echo]", "space.stop "+full+" [wanted: running → stopped]")
	// The requests may straddle two periods.
	if visits := strings.Count(story.String(), "127.0.0.1 connect.app "+full); visits < 1 || visits > 2 {
		t.Errorf("%d entries for %d requests to an app:\n%s", visits, requests, &story)
	}

	wantText(t, ana.CLI(t, "audit", "list", "--subject", space.ID, "--action", "space.stop"), full, "running → stopped")
	_, cookie, _ := strings.Cut(session, "=")
	for _, format := range []string{"csv", "jsonl"} {
		whole := ana.CLI(t, "audit", "export", "--format", format)
		wantText(t, whole, full)
		for _, secret := range []string{planted, ana.Password, ana.Token, hook.Secret, cookie, "$argon2", "$2a$"} {
			if strings.Contains(whole, secret) {
				t.Errorf("the %s export holds %q", format, secret)
			}
		}
	}
	_, err := ana.Audit(ctx, wire.AuditQuery{AuditFilter: wire.AuditFilter{Since: "soon"}})
	wantRefusal(t, err, http.StatusUnprocessableEntity, "since", "a date")
	_, err = ana.SetRetention(ctx, "1h")
	wantRefusal(t, err, http.StatusUnprocessableEntity, "a day or more")
}
