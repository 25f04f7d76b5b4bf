package e2e

import (
	"net/http"
	"testing"
)

func TestBrowserWebhooksAndTheAuditLog(t *testing.T) {
	t.Parallel()
	ana := sharedServer(t).NewUser(t, "admin")
	receiver := startReceiver(t, func(http.ResponseWriter, *http.Request) {})
	b := signedIn(t, ana)
	b.Visit("/webhooks")
	b.Fill("Name", ana.Name)
	b.Fill("URL", receiver.URL+"/events")
	b.Fill("Events", "webhook.*, no.such")
	b.Press("Create webhook")
	b.See("main", "whsec_")
	b.Audit("webhooks")
	b.Visit("/webhooks/" + ana.Name)
	b.Press("Send a test")
	b.See("table", "webhook.test")
	b.See("table", "200 OK")
	b.Audit("deliveries")

	// Deleted while its own page is open, the webhook would send the browser elsewhere.
	b.Visit("/audit")
	check(t, ana.DeleteWebhook(t.Context(), ana.Name))
	b.Fill("Subject", ana.Name)
	b.Fill("Since", "soon")
	b.Press("Filter")
	b.See("main", "must be a date")
	b.Fill("Since", "1d")
	b.Press("Filter")
	b.See("table", "webhook.delete")
	b.See("table", "user.sign_in")
	b.Audit("audit")
	file := wantGet(t, http.StatusOK, ana.URL+"/audit/export?format=csv&subject="+ana.Name, "Cookie", sessionOf(t, ana))
	wantText(t, file.Text(t), "webhook.create,"+ana.Name)
}
