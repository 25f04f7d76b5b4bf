package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// AwaitFindings waits until the doctor finds things of exactly these kinds, in this order.
func (u *user) AwaitFindings(t *testing.T, kinds ...wire.FindingKind) (findings []wire.Finding) {
	t.Helper()
	await.Until(t, fmt.Sprintf("the doctor finds %v", kinds), func() error {
		findings = must(u.Checkup(t.Context()))(t).Findings
		if !slices.EqualFunc(findings, kinds, func(finding wire.Finding, kind wire.FindingKind) bool { return finding.Kind == kind }) {
			return fmt.Errorf("it finds %+v", findings)
		}
		return nil
	})
	return findings
}

// homeByPath is a template whose home is a host volume that no group mounts.
var homeByPath = rawTemplate("volume \"home\" {\ntype = \"host\"\n}", "env {\nHOME = \"${NOMAD_META_yurt_volume_home}\"\n}")

var inSpaces = &api.QueryOptions{Namespace: nomadtest.SpacesNamespace}

func TestTheDoctorAfterAnOlderDatabaseIsRestored(t *testing.T) {
	t.Parallel()
	s, _ := startOnCluster(t, nomadtest.Options{})
	ctx, me := t.Context(), s.NewUser(t, "admin")
	template := me.NewTemplate(t, homeByPath)
	create := func(u *user, name, template string) wire.Space {
		return must(u.Create(ctx, wire.NewSpace{Name: name, Template: template}, client.UntilSettled))(t)
	}
	neighbour := startServer(t, s.options).Admin
	theirs := create(neighbour, "theirs", neighbour.NewTemplate(t, homeByPath))
	create(me, "early", template)
	wantText(t, me.CLI(t, "doctor"), "Found 0 problems")
	_, err := s.NewUser(t, "member").Checkup(ctx)
	wantRefusal(t, err, 403)

	backup := filepath.Join(t.TempDir(), "backup")
	s.AdminCommand(t, "backup", backup)
	late := create(me, "late", template)
	me.Sh(t, late.ID, "echo precious > note")
	must(me.Delete(ctx, "early", client.UntilSettled))(t)
	s.Signal(t, syscall.SIGTERM)
	if check(t, os.RemoveAll(s.DataDir)); s.Database != "" {
		s.Database = pgtest.URL(t)
	}
	s.AdminCommand(t, "restore", backup, "--keep-tokens")
	s.Start(t)

	findings := me.AwaitFindings(t, wire.OrphanedJob, wire.OrphanedVolume, wire.MissingVolume)
	var printed wire.Checkup
	check(t, json.Unmarshal([]byte(wantExit(t, me.Command(t, "doctor", "--json"), 1).Stdout), &printed))
	wantText(t, wantExit(t, me.Command(t, "doctor"), 1).Stdout, late.Job.ID, "yurt doctor fix "+printed.Findings[0].ID, `"home" of space early@`)
	wantExit(t, me.Command(t, "doctor", "fix", findings[0].ID), 1, "stops the job", "--yes")
	wantRefusal(t, me.Fix(ctx, findings[1].ID, wire.Fix{Owner: me.Name}), 409, "remove that job")
	wantText(t, findings[1].Detail, me.Name+"-late")
	wantRefusal(t, me.Fix(ctx, findings[2].ID, wire.Fix{}), 409, "register it again")
	wantRefusal(t, me.Fix(ctx, "orphaned-job-"+theirs.ID, wire.Fix{}), 404)
	me.Await(t, "early", wire.Failed, "")
	if job, _, err := s.Nomad.Jobs().Info(late.Job.ID, inSpaces); err != nil || *job.Stop {
		t.Fatalf("the orphan was touched unasked (%v)", err)
	}

	me.CLI(t, "doctor", "fix", findings[0].ID, "--yes")
	me.AwaitFindings(t, wire.OrphanedVolume, wire.MissingVolume)
	wantRefusal(t, me.Fix(ctx, findings[1].ID, wire.Fix{}), 422, "owner")
	t.Run("in the browser", func(t *testing.T) {
		b := signedIn(t, me)
		b.Press("Doctor")
		b.See("h2", "A volume belongs to no one")
		b.Audit("doctor")
		b.Visit("/doctor?search=belongs")
		b.Press("Take it back")
		b.Tolerate("422", "404")
		for _, typo := range []string{"nobody", "no-one"} {
			b.Fill("Owner", typo)
			b.Press("Take it back")
			b.See("dialog[open]", `"`+typo+`"`)
			b.WantValue("Owner", typo)
		}
		b.Fill("Owner", me.Name)
		b.Audit("doctor-asks")
		b.Press("Take it back")
		b.See("main", "Done")
		inPage[bool](b, "the search is kept", `() => { if (location.search !== "?search=belongs") throw location.href }`)
		me.AwaitFindings(t, wire.MissingVolume)
	})
	if err := me.Fix(ctx, findings[1].ID, wire.Fix{Owner: me.Name}); client.Status(err) != 404 {
		check(t, err) // on a machine without a browser
	}
	must(me.Update(ctx, "early", wire.Update{Volumes: map[string]wire.VolumeChoice{"home": {Volume: "recovered"}}}, client.UntilSettled))(t)
	wantText(t, me.Sh(t, "early", "cat note"), "precious")
	neighbour.Sh(t, theirs.ID, "true")
	neighbour.AwaitFindings(t)
}

func TestTheDoctorNamesEachMissingRight(t *testing.T) {
	t.Parallel()
	s, cluster := startOnCluster(t, nomadtest.Options{})
	me := s.Admin
	me.NewSpace(t, me.NewTemplate(t, rawTemplate("", "")))
	policy, _, err := s.Nomad.ACLPolicies().Info("yurt", nil)
	check(t, err)
	grant := func(rules string) {
		must(s.Nomad.ACLPolicies().Upsert(&api.ACLPolicy{Name: "yurt", Rules: rules}, nil))(t)
	}
	defer grant(policy.Rules)

	for right, without := range map[string]*strings.Replacer{
		"list-jobs":            strings.NewReplacer(`"list-jobs",`, ""),
		"read-job":             strings.NewReplacer(`"read-job",`, ""),
		"submit-job":           strings.NewReplacer(`"submit-job",`, ""),
		"read-logs":            strings.NewReplacer(`"read-logs",`, ""),
		"alloc-exec":           strings.NewReplacer(`"alloc-exec",`, ""),
		"csi-write-volume":     strings.NewReplacer(`"csi-write-volume",`, ""),
		"csi-mount-volume":     strings.NewReplacer(`"csi-mount-volume",`, ""),
		"host-volume-create":   strings.NewReplacer(`"host-volume-create",`, ""),
		"host-volume-delete":   strings.NewReplacer(`"host-volume-delete",`, ""),
		"write on variables":   strings.NewReplacer(`["write", `, "["),
		"destroy on variables": strings.NewReplacer(`, "destroy"]`, "]"),

		`plugin { policy = "read" }`:                strings.NewReplacer("plugin {\n  policy = \"read\"", "plugin {\n  policy = \"deny\""),
		`node { policy = "read" }`:                  strings.NewReplacer(readsNodes, ""),
		`host_volume "yurt-*" { policy = "write" }`: strings.NewReplacer(`policy = "write"`, `policy = "read"`),
	} {
		grant(without.Replace(policy.Rules))
		if findings := must(me.Checkup(t.Context()))(t).Findings; len(findings) == 0 || findings[0].Detail != "Nomad denies it: "+right+"." {
			t.Errorf("without %s it finds %+v", right, findings)
		}
	}
	grant(policy.Rules)
	me.AwaitFindings(t)

	everywhere := &api.QueryOptions{Namespace: "*"}
	jobs, _, _ := s.Nomad.Jobs().List(everywhere)
	variables, _, _ := s.Nomad.Variables().List(everywhere)
	volumes, _, _ := s.Nomad.HostVolumes().List(nil, everywhere)
	if len(jobs) != 1 || len(variables)+len(volumes) != 0 {
		t.Errorf("the probes left something: %d jobs, variables %v, volumes %v", len(jobs), variables, volumes)
	}
	check(t, cluster.StopServer(t.Context()))
	me.AwaitFindings(t, wire.NomadUnreachable)
	check(t, cluster.Start(t.Context()))
}

func TestTheDoctorFindsAWrongAgentURL(t *testing.T) {
	t.Parallel()
	elsewhere, n := httptest.NewServer(http.NotFoundHandler()), nomadtest.Start(t, nomadtest.Options{})
	defer elsewhere.Close()
	me := startServer(t, serverOptions{Flags: []string{"--agent-url", elsewhere.URL}, Env: []string{"NOMAD_ADDR=" + n.Address, "NOMAD_TOKEN=" + n.Token}}).Admin
	space := me.Await(t, me.BeginSpace(t, me.NewTemplate(t, rawTemplate("", ""))).ID, wire.Failed, "")
	finding := me.AwaitFindings(t, wire.AgentURL)[0]
	wantText(t, finding.Title+finding.Detail+finding.Remedy, elsewhere.URL, space.Name+"@admin", "404 Not Found", "--agent-url")
}
