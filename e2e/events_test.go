package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
)

type posted struct {
	http.Header
	body string
}

// receiver is a webhook's other end, on loopback.
type receiver struct {
	*httptest.Server
	mu     sync.Mutex
	posted []posted
}

func startReceiver(t *testing.T, answer http.HandlerFunc) *receiver {
	r := &receiver{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		r.posted = append(r.posted, posted{request.Header, string(body)})
		r.mu.Unlock()
		answer(w, request)
	}))
	t.Cleanup(r.Close)
	return r
}

// Await returns the posts that hold a text, once there are enough of them.
func (r *receiver) Await(t *testing.T, count int, text string) (found []posted) {
	t.Helper()
	await.Until(t, "a webhook gets "+text, func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if found = slices.DeleteFunc(slices.Clone(r.posted), func(p posted) bool { return !strings.Contains(p.body, text) }); len(found) < count {
			return fmt.Errorf("got %v", r.posted)
		}
		return nil
	})
	return found
}

func TestEventsOutliveAKilledServer(t *testing.T) {
	t.Parallel()
	s, ctx := startServer(t, localMode("raw_exec")), t.Context()
	admin, ana := s.Admin, s.NewUser(t, "member")
	killed := make(chan struct{})
	good := startReceiver(t, func(http.ResponseWriter, *http.Request) {})
	slow := startReceiver(t, func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-killed:
		case <-r.Context().Done():
		}
	})
	moved := startReceiver(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, good.URL, http.StatusTemporaryRedirect)
	})
	admin.CLI(t, "webhook", "create", "a-slow", slow.URL, "--event", "space.create")
	admin.CLI(t, "webhook", "create", "moved", moved.URL, "--event", "space.create")
	secret := strings.TrimSpace(admin.CLI(t, "webhook", "create", "good", good.URL, "--event", "space.*"))
	watch := inBackground(t, ana.Command(t, "list", "--watch", "--json"))
	watch.Expect(t, `{"type":"snapshot","spaces":[]}`)

	must(admin.Create(ctx, wire.NewSpace{Name: "hidden", Template: "shell", Start: new(false)}, client.NoWait))(t)
	slow.Await(t, 1, "hidden@")
	good.Await(t, 1, "hidden@")
	if held := must(admin.Deliveries(ctx, "a-slow"))(t); held[0].Attempts > 0 {
		t.Errorf("one receiver waited for another to time out: %v", held)
	}
	admin.CLI(t, "template", "open", "shell", "--yes")
	space := ana.NewSpace(t, "shell")
	if before := watch.Expect(t, `"state":"running"`); strings.Contains(before, "hidden") {
		t.Errorf("a member was told of another's space: %s", before)
	}
	running := good.Await(t, 1, `"type":"space.running"`)[0]
	wantText(t, running.body, `"owner":"`+ana.Name+`"`, space.ID)
	mac := hmac.New(sha256.New, must(base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_")))(t))
	fmt.Fprintf(mac, "%s.%s.%s", running.Get("Webhook-Id"), running.Get("Webhook-Timestamp"), running.body)
	if want := "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)); running.Get("Webhook-Signature") != want {
		t.Errorf("got the headers %v, want the signature %s", running.Header, want)
	}
	if tries := moved.Await(t, 2, "hidden@"); tries[0].Get("Webhook-Id") != tries[1].Get("Webhook-Id") {
		t.Errorf("a retry has another ID: %v", tries)
	}
	wantText(t, admin.CLI(t, "webhook", "test", "good"), "200 OK")
	wantExit(t, admin.Command(t, "webhook", "test", "moved"), 1, "redirects are not followed")

	s.Signal(t, syscall.SIGKILL)
	close(killed)
	s.Start(t)
	slow.Await(t, 2, "hidden@")
	slow.Await(t, 1, space.ID)
	wantText(t, admin.CLI(t, "webhook", "log", "moved"), "pending", "307")
	watch.Expect(t, `{"type":"snapshot","spaces":[{"id":"`+space.ID)
	table := inBackground(t, ana.Command(t, "list", "--watch"))
	table.Expect(t, space.Name)
	must(ana.Stop(ctx, space.ID, client.UntilSettled))(t)
	table.Expect(t, space.Name+"@"+ana.Name+"  stopped")
	must(admin.Transfer(ctx, space.ID, admin.Name))(t)
	watch.Expect(t, `{"type":"removed","spaces":[{"id":"`+space.ID)
	table.Expect(t, "left the list")

	check(t, ana.RevokeToken(ctx, must(ana.Tokens(ctx))(t)[0].ID))
	if code := watch.Code(); code != 1 {
		t.Errorf("with its token revoked, the watch exited with %d", code)
	}
}
