package e2e

import (
	"database/sql"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/needs"
	_ "github.com/yurt-spaces/yurt/model" // for its SQLite driver
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

var writeFixture = flag.Bool("write-fixture", false, "write this release's database to migrations/testdata; needs root and Chromium")

// TestWriteFixture uses every part of Yurt, and keeps the database for later releases to open.
func TestWriteFixture(t *testing.T) {
	if !*writeFixture {
		t.Skip("it runs once for each release, with -write-fixture")
	}
	t.Setenv("YURT_TEST_DATABASE", "sqlite")
	s, cluster := startOnCluster(t, nomadtest.Options{Impatient: true})
	ana := fixturePeople(t, s)
	fixtureSignOn(t, s)
	fixtureSpaces(t, s, ana)
	fixtureStorage(t, s, cluster)
	fixtureLostNode(t, s, cluster, ana)
	fixtureWaiting(t, ana)
	s.Signal(t, syscall.SIGTERM)
	defer s.Start(t)
	saveFixture(t, s)
}

func fixturePeople(t *testing.T, s *yurtServer) *user {
	ctx, admin := t.Context(), s.Admin
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	must(admin.CreateWebhook(ctx, wire.NewWebhook{Name: "chat", URL: receiver.URL, Events: []string{"space.running"}}))(t)
	check(t, admin.SetRole(ctx, "steward", "settings.manage"))
	must(admin.CreateUser(ctx, wire.NewUser{Username: "ana", Email: "ana@example.com", Password: "the fixture's password", Role: "admin"}))(t)
	token := must(admin.CreateToken(ctx, wire.NewToken{Name: "laptop", User: "ana"}))(t)
	ana := &user{Client: &client.Client{URL: s.URL, Token: token.Secret}, Name: "ana", server: s}
	check(t, admin.CreateGroup(ctx, "platform"))
	check(t, admin.AddMember(ctx, "platform", "ana"))
	check(t, admin.SetQuota(ctx, wire.GroupQuota, "platform", wire.QuotaLimits{Spaces: new(20)}))
	check(t, admin.SetGlobal(ctx, "", "greeting", "grüß \"dich\" \\ 🙂"))
	check(t, admin.SetSecret(ctx, true, "cloud_key", nomadtest.CloudSecretValue))
	check(t, ana.SetSecret(ctx, false, "deploy_key", "the fixture's secret"))
	must(ana.SetPreferences(ctx, wire.Preferences{Email: "ana@example.com", Timezone: "Europe/Lisbon", Env: map[string]string{"EDITOR": "vi"}}))(t)
	code := must(totp.GenerateCode(must(ana.BeginTOTP(ctx))(t).Secret, time.Now()))(t)
	must(ana.ConfirmTOTP(ctx, wire.TOTPConfirmation{Code: code, Password: "the fixture's password"}))(t)
	return ana
}

func fixtureSignOn(t *testing.T, s *yurtServer) {
	p := startProvider(t)
	p.Register(s, "client-secret")
	p.Set("e1", employee{Name: "ben", Email: "ben@example.com"})
	s.Signal(t, syscall.SIGTERM)
	s.options.Flags = append(s.options.Flags, "--oidc-issuer", p.URL, "--oidc-name", "Example ID", "--oidc-client-id", "yurt", "--oidc-domains", "*")
	s.options.Env = append(s.options.Env, "YURT_OIDC_CLIENT_SECRET=client-secret")
	s.Start(t)
	c := company{openBrowser(t, s), p}
	c.signIn("e1")
	c.See("h1", "ben")
}

func fixtureSpaces(t *testing.T, s *yurtServer, ana *user) {
	ctx := t.Context()
	for name, hcl := range map[string]string{
		"dev":    homeByPath,
		"broken": rawTemplate("", "config {\ncommand = \"/bin/sh\"\nargs = [\"-c\", \"echo last words; exit 3\"]\n}"),
	} {
		must(ana.Import(ctx, name, wire.Import{Files: []wire.File{{Path: "main.hcl", Content: hcl}}}))(t)
	}
	for name, template := range map[string]string{"api": "dev", "resting": "dev", "gone": "dev", "crashed": "broken"} {
		must(ana.Create(ctx, wire.NewSpace{Name: name, Template: template, IdempotencyKey: name}, client.UntilSettled))(t)
	}
	ana.Await(t, "crashed", wire.Failed, "last words")
	must(ana.Stop(ctx, "resting", client.UntilSettled))(t)
	must(ana.Delete(ctx, "gone", client.UntilSettled))(t)
	must(s.Admin.StartRollout(ctx, wire.NewRollout{Kind: wire.RestartRollout, Template: "dev"}, client.UntilSettled))(t)
	check(t, ana.ShareSpace(ctx, "api", wire.Guest{Kind: wire.GroupGuest, Name: "platform", Level: wire.ToUse}))
	check(t, ana.Share(ctx, "api", 8080, wire.SignedIn))
	ana.CLI(t, "run", "--template", "dev", "--", "true")
}

// fixtureStorage takes a snapshot, and has the doctor release a claim.
func fixtureStorage(t *testing.T, s *yurtServer, cluster *nomadtest.Cluster) {
	needs.Root(t)
	ctx, me := t.Context(), s.Admin
	cluster.StartCloud(t, 40*time.Second) // longer than the doctor's patience
	mount := "volume \"home\" {\ntype = \"csi\"\nsource = \"home\"\naccess_mode = \"single-node-writer\"\nattachment_mode = \"file-system\"\n}\ntask"
	spec := fmt.Sprintf("volume \"home\" {\ntype = \"csi\"\nplugin_id = \"cloud\"\nsecrets { api_key = %q }\n}", nomadtest.CloudSecretValue)
	template := me.NewTemplate(t, strings.NewReplacer("task", mount, "raw_exec", "exec").Replace(rawTemplate(spec, "")))
	space := must(me.Create(ctx, wire.NewSpace{Name: "stored", Template: template}, client.UntilSettled))(t)
	must(me.Snapshot(ctx, space.Volumes[0].Volume, "monday", client.UntilSettled))(t)
	must(me.Stop(ctx, space.ID, client.NoWait))(t)
	me.CLI(t, "doctor", "fix", me.AwaitFindings(t, wire.StaleClaim)[0].ID, "--yes")
	me.AwaitFindings(t)
}

func fixtureLostNode(t *testing.T, s *yurtServer, cluster *nomadtest.Cluster, ana *user) {
	space := ana.Await(t, "api", wire.Running, "")
	cutOff(t, cluster)
	powerOff(t, space)
	ana.Await(t, "api", wire.Starting, "The space is not moved")
	s.Admin.CLI(t, "doctor", "fix", s.Admin.AwaitFindings(t, wire.SilentNode)[0].ID, "--yes")
	ana.Await(t, "api", wire.Starting, "Waiting for a node")
}

// fixtureWaiting asks for what needs no node in order to be recorded.
func fixtureWaiting(t *testing.T, ana *user) {
	ctx, template := t.Context(), ana.NewTemplate(t, rawTemplate("", ""))
	imaged := ana.NewTemplate(t, strings.Replace(rawTemplate("", `config { image = "127.0.0.1:1/absent:1" }`), "raw_exec", "docker", 1))
	must(ana.PullImages(ctx, imaged, client.NoWait))(t)
	must(ana.ResizePool(ctx, template, wire.PoolSize{Size: 1}, client.NoWait))(t)
	await.Until(t, "the pool has a space", func() error {
		if pool := must(ana.Pools(ctx, template))(t)[0]; pool.Starting == 0 {
			return fmt.Errorf("it is %+v", pool)
		}
		return nil
	})
}

// saveFixture packs the database and its key as a backup does.
func saveFixture(t *testing.T, s *yurtServer) {
	db := must(sql.Open("sqlite3", filepath.Join(s.DataDir, "yurt.db")))(t)
	defer db.Close()
	var tables, schema string
	check(t, db.QueryRow(`SELECT group_concat(name), (SELECT max(version_id) FROM goose_db_version) FROM sqlite_schema WHERE type = 'table'`).Scan(&tables, &schema))
	for table := range strings.SplitSeq(tables, ",") {
		var rows int
		check(t, db.QueryRow(fmt.Sprintf("SELECT count(*) FROM %q", table)).Scan(&rows))
		if rows == 0 && !strings.HasPrefix(table, "pending_") {
			t.Errorf("table %s has no rows; have this test use the feature that fills it", table)
		}
	}
	// The start of an agent stands in for its megabytes.
	must(db.Exec("UPDATE agent_archives SET gzipped = substr(gzipped, 1, 64); VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"))(t)
	content := string(must(os.ReadFile(filepath.Join(s.DataDir, "yurt.db")))(t))
	for _, path := range []string{os.TempDir() + "/", needs.RepoRoot()} {
		if at := strings.Index(content, path); at >= 0 {
			t.Errorf("the database holds a path of this machine: %q", content[max(at-100, 0):at+100])
		}
	}
	if !t.Failed() {
		file := filepath.Join(needs.RepoRoot(), "migrations", "testdata", "schema-"+schema+".tar.gz")
		wantExit(t, exec.Command("tar", "--numeric-owner", "-czf", file, "-C", s.DataDir, "secret.key", "yurt.db"), 0)
	}
}
