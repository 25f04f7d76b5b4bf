package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
)

// pooledTemplate has a home, in which each script leaves a line.
func pooledTemplate(inJob string) string {
	return rawTemplate(`
yurt {
  prepare = "echo prepare $YURT_VAR_branch $(env | grep -c '^YURT_[VUS][ASP][REA]') >>log"
  startup = "echo startup $YURT_USER $YURT_SPACE $YURT_VAR_greeting >>log"
  preset "next" { values = { branch = "next" } }
}
variable "branch" { default = "main" }
variable "greeting" {
  default = "hello"
  validation {
    condition     = var.greeting != "rude"
    error_message = "Be polite."
  }
}
volume "home" { type = "host" }`, "env {\nHOME = \"${NOMAD_META_yurt_volume_home}\"\n"+inJob+"\n}")
}

// newPooledTemplate also takes the pools away when the test ends.
func newPooledTemplate(t *testing.T, admin *user, hcl string) string {
	t.Helper()
	template := admin.NewTemplate(t, hcl)
	t.Cleanup(func() { _ = admin.DeleteTemplate(context.Background(), template) }) // the test may have
	return template
}

func keepWarm(t testing.TB, admin *user, template string, size int) {
	t.Helper()
	if pool := must(admin.ResizePool(t.Context(), template, wire.PoolSize{Size: size}, client.UntilSettled))(t); pool.Warm != size {
		t.Fatalf("the pool is %+v, want %d warm", pool, size)
	}
}

// awaitWarm waits for a template's first pool to be at rest, and fails if it has trouble on the way.
func awaitWarm(t *testing.T, admin *user, template string, size int) {
	t.Helper()
	await.Until(t, "the pool is full", func() error {
		pool := must(admin.Pools(t.Context(), template))(t)[0]
		if pool.Trouble != "" {
			t.Fatalf("the pool is %+v", pool)
		}
		if pool.Warm != size || pool.Leaving > 0 {
			return fmt.Errorf("it is %+v", pool)
		}
		return nil
	})
}

// withoutWarmShell is for tests that count what local mode's Nomad holds.
func withoutWarmShell(t testing.TB, s *yurtServer) { keepWarm(t, s.Admin, "shell", 0) }

func cameWarm(t testing.TB, u *user, space wire.Space) bool {
	t.Helper()
	return strings.Contains(u.Timeline(t, space.ID), ", warm\n")
}

func wantWarm(t testing.TB, u *user, space wire.Space, want bool) {
	t.Helper()
	if cameWarm(t, u, space) != want {
		t.Fatalf("want warm to be %v, but the timeline is:\n%s", want, u.Timeline(t, space.ID))
	}
}

// warmJobs maps the IDs of the spaces whose jobs were submitted for a pool, and have this value in MARK, to those jobs.
func warmJobs(t *testing.T, s *yurtServer, mark string) map[string]*api.Job {
	t.Helper()
	jobs := map[string]*api.Job{}
	stubs, _, err := s.Nomad.Jobs().List(&api.QueryOptions{Namespace: "*"})
	check(t, err)
	for _, stub := range stubs {
		id, warm := strings.CutPrefix(stub.Name, "warm-")
		job, _, err := s.Nomad.Jobs().Info(stub.ID, &api.QueryOptions{Namespace: stub.Namespace})
		if warm && err == nil && job.TaskGroups[0].Tasks[0].Env["MARK"] == mark {
			jobs[id] = job
		}
	}
	return jobs
}

func TestAWarmSpaceIsHiddenUntilClaimedAndOrdinaryAfter(t *testing.T) {
	t.Parallel()
	s, mark := sharedServer(t), unique("m")
	ctx, admin, ana := t.Context(), s.Admin, s.NewUser(t, "member")
	template := newPooledTemplate(t, admin, pooledTemplate(fmt.Sprintf("MARK = %q", mark)))
	wantText(t, admin.CLI(t, "template", "pool", template, "--size", "1"), "1 of 1 warm")
	before := warmJobs(t, s, mark)

	t.Log("nobody sees it or enters it")
	for id := range before {
		_, err := admin.Exec(ctx, id, wire.Exec{Command: []string{"true"}})
		wantRefusal(t, err, http.StatusNotFound)
		wantNoMention(t, id, must(admin.Volumes(ctx, true))(t), must(admin.Checkup(ctx))(t), must(admin.Audit(ctx, wire.AuditQuery{}))(t))
	}
	listed := must(admin.Spaces(ctx, wire.SpaceQuery{All: true, Template: template}))(t)
	if counted := must(admin.Template(ctx, template, 0))(t).Spaces; len(before) != 1 || len(listed)+counted > 0 {
		t.Fatalf("Nomad has %d jobs, and Yurt lists %v and counts %d", len(before), listed, counted)
	}

	t.Log("what refuses a cold create refuses a warm one")
	refused := func(request wire.NewSpace, status int, why string) {
		t.Helper()
		request.Template = template
		_, err := ana.Create(ctx, request, client.NoWait)
		wantRefusal(t, err, status, why)
	}
	refused(wire.NewSpace{Name: "a"}, http.StatusForbidden, "needs an admin's consent")
	must(admin.OpenTemplate(ctx, template))(t)
	keepWarm(t, admin, template, 1)
	before = warmJobs(t, s, mark)
	refused(wire.NewSpace{Name: "not a name!"}, http.StatusUnprocessableEntity, "name")
	refused(wire.NewSpace{Name: "a", Variables: values("greeting", "rude")}, http.StatusUnprocessableEntity, "Be polite")
	check(t, admin.SetQuota(ctx, wire.UserQuota, ana.Name, wire.QuotaLimits{Memory: new(255)}))
	refused(wire.NewSpace{Name: "a"}, http.StatusForbidden, "quota")
	check(t, admin.SetQuota(ctx, wire.UserQuota, ana.Name, wire.QuotaLimits{}))

	t.Log("a claim submits nothing, and its first command sees its owner even without waiting")
	space := ana.BeginSpace(t, template, "greeting", "hi")
	wantText(t, ana.Sh(t, space.ID, "echo $YURT_USER $YURT_SPACE $YURT_VAR_greeting"), ana.Name+" "+space.Name+" hi\n")
	ana.Await(t, space.ID, wire.Running, wire.AllWell)
	if was, is := before[space.ID], warmJobs(t, s, mark)[space.ID]; was == nil || *was.JobModifyIndex != *is.JobModifyIndex {
		t.Fatalf("its job was %+v, and is %+v", was, is)
	}
	started := fmt.Sprintf("startup %s %s hi\n", ana.Name, space.Name)
	wantLog(t, ana, space, "prepare main 1\n"+started)
	if used := must(ana.Quota(ctx, ""))(t).Used; used.Spaces != 1 || used.Memory != 256 || len(must(ana.Volumes(ctx, false))(t)) == 0 {
		t.Errorf("she uses %+v", used)
	}
	wantText(t, admin.CLI(t, "audit", "list", "--actor", ana.Name), "space.create", "volume.create")

	t.Log("it restarts with its home, and is not prepared again")
	must(ana.Stop(ctx, space.ID, client.UntilSettled))(t)
	must(ana.Start(ctx, space.ID, client.UntilSettled))(t)
	wantLog(t, ana, space, "prepare main 1\n"+started+started)

	t.Log("another value for prepare starts cold, and is prepared once in the same way")
	keepWarm(t, admin, template, 1)
	cold := ana.NewSpace(t, template, "branch", "fix")
	wantWarm(t, ana, cold, false)
	must(ana.Restart(ctx, cold.ID, client.UntilSettled))(t)
	wantLog(t, ana, cold, "prepare fix 1\n"+strings.Repeat(fmt.Sprintf("startup %s %s hello\n", ana.Name, cold.Name), 2))

	t.Log("an update prepares it again only for a new, empty volume")
	moved := admin.NewTemplate(t, strings.Replace(pooledTemplate(""), "prepare =", "# prepare =", 1))
	late := admin.NewSpace(t, moved)
	prepared, lateStart := "prepare main 1\n", fmt.Sprintf("startup %s %s hello\n", admin.Name, late.Name)
	for _, step := range [][2]string{
		{pooledTemplate(""), lateStart + prepared + lateStart},
		{pooledTemplate("A = 1"), lateStart + prepared + lateStart + lateStart},
		{strings.ReplaceAll(pooledTemplate(""), "home", "fresh"), prepared + lateStart},
	} {
		publishVersion(t, admin, moved, step[0])
		must(admin.Update(ctx, late.ID, wire.Update{}, client.UntilSettled))(t)
		wantLog(t, admin, late, step[1])
	}

	t.Log("a preset has a pool of its own")
	admin.CLI(t, "template", "pool", template, "--preset", "next", "--size", "1")
	next := ana.NewSpace(t, template, "branch", "next")
	wantWarm(t, ana, next, true)

	t.Log("a run is served from the pool, which refills")
	keepWarm(t, admin, template, 1)
	before = warmJobs(t, s, mark)
	ranIn := strings.TrimSpace(run(t, ana.Command(t, "run", "-t", template, "--", "sh", "-c", "echo $NOMAD_JOB_NAME")).Stdout)
	if before[strings.TrimPrefix(ranIn, "warm-")] == nil {
		t.Errorf("it ran in job %q, which was not warm", ranIn)
	}
	awaitWarm(t, admin, template, 1)

	t.Log("warm spaces do not hold up their template's deletion, and leave nothing")
	for _, space := range []wire.Space{space, cold, next} {
		must(ana.Delete(ctx, space.ID, client.UntilSettled))(t)
	}
	check(t, admin.DeleteTemplate(ctx, template))
	awaitWarmJobs(t, s, mark, 0)
}

func wantLog(t *testing.T, u *user, space wire.Space, want string) {
	t.Helper()
	if got := u.Sh(t, space.ID, "cat log"); got != want {
		t.Errorf("the scripts wrote:\n%swant:\n%s", got, want)
	}
}

func wantNoMention(t *testing.T, id string, replies ...any) {
	t.Helper()
	for _, reply := range replies {
		if text := fmt.Sprintf("%+v", reply); strings.Contains(text, id) {
			t.Errorf("%s is in %s", id, text)
		}
	}
}

func awaitWarmJobs(t *testing.T, s *yurtServer, mark string, want int) {
	t.Helper()
	await.Until(t, fmt.Sprintf("%d jobs are marked %s", want, mark), func() error {
		if jobs := warmJobs(t, s, mark); len(jobs) != want {
			return fmt.Errorf("there are %d", len(jobs))
		}
		return nil
	})
}

func TestAWarmSpaceIsNeverGivenTwice(t *testing.T) {
	t.Parallel()
	s, mark := sharedServer(t), unique("m")
	template := newPooledTemplate(t, s.Admin, rawTemplate("", fmt.Sprintf("env { MARK = %q }\nresources {\ncpu = 1\nmemory = 32\n}", mark)))
	keepWarm(t, s.Admin, template, 2)
	warm := warmJobs(t, s, mark)
	made := make([]wire.Space, 20)
	var creates sync.WaitGroup
	for i := range made {
		creates.Go(func() { made[i] = s.Admin.BeginSpace(t, template) })
	}
	creates.Wait()
	ids := map[string]bool{}
	for _, space := range made {
		ids[space.ID] = true
		if warm[space.ID] != nil {
			wantText(t, s.Admin.Sh(t, space.ID, "echo $YURT_SPACE"), space.Name)
			delete(warm, space.ID)
		} else {
			must(s.Admin.Delete(t.Context(), space.ID, client.NoWait))(t)
		}
	}
	if len(ids) != len(made) || len(warm) > 0 {
		t.Errorf("%d creates made %d spaces, and left %d warm ones", len(made), len(ids), len(warm))
	}
}

func TestAPoolReplacesWhatIsOutdatedOrDead(t *testing.T) {
	t.Parallel()
	s, secret := sharedServer(t), strings.ReplaceAll(unique("s"), "-", "_")
	ctx, me, first, second := t.Context(), s.NewUser(t, "admin"), unique("m"), unique("m")
	hcl := rawTemplate("", "env {\nMARK = global.mark\nTOKEN = secret."+secret+"\n}")
	template := newPooledTemplate(t, me, hcl)
	check(t, me.SetGlobal(ctx, template, "mark", first))
	check(t, me.SetSecret(ctx, true, secret, "old"))
	must(me.Grant(ctx, template, secret, wire.ForTasks))(t)
	sees := func(want string, warm bool) {
		t.Helper()
		space := me.NewSpace(t, template)
		wantText(t, me.Sh(t, space.ID, "echo $MARK $TOKEN"), want)
		if warm {
			wantWarm(t, me, space, true)
		}
		must(me.Delete(ctx, space.ID, client.UntilSettled))(t)
	}

	t.Log("a create right after a change never gets what came before")
	keepWarm(t, me, template, 1)
	check(t, me.SetGlobal(ctx, template, "mark", second))
	sees(second+" old", false)
	awaitWarmJobs(t, s, first, 0)
	keepWarm(t, me, template, 1)
	check(t, me.SetSecret(ctx, true, secret, "new"))
	sees(second+" new", false)
	keepWarm(t, me, template, 1)
	check(t, me.SetSecret(ctx, false, secret, "mine"))
	sees(second+" mine", false)
	check(t, me.DeleteSecret(ctx, false, secret))

	t.Log("one whose job is stopped in Nomad is replaced")
	awaitWarmJobs(t, s, second, 1)
	for id, job := range warmJobs(t, s, second) {
		_, _, err := s.Nomad.Jobs().Deregister(*job.ID, false, &api.WriteOptions{Namespace: *job.Namespace})
		check(t, err)
		await.Until(t, "the pool has a new one", func() error {
			if pool := must(me.Pools(ctx, template))(t)[0]; warmJobs(t, s, second)[id] != nil || pool.Warm != 1 || pool.Trouble != "" {
				return fmt.Errorf("it is %+v", pool)
			}
			return nil
		})
	}
	sees(second+" new", true)

	t.Log("a version that cannot be warm empties the pool, which says why")
	publishVersion(t, me, template, rawTemplate("", "meta { who = user.username }"))
	wantText(t, me.CLI(t, "template", "pool", template), "0 of 1 warm", "its job reads user.username")
	awaitWarmJobs(t, s, second, 0)
	_, err := me.ResizePool(ctx, template, wire.PoolSize{Size: 2}, client.NoWait)
	wantRefusal(t, err, http.StatusConflict, "its job reads user.username (main.hcl:")
}

func TestAFailingPoolBacksOffAndSaysWhy(t *testing.T) {
	t.Parallel()
	ctx, me := t.Context(), sharedServer(t).Admin
	template := newPooledTemplate(t, me, rawTemplate(`yurt { prepare = "echo no such branch; exit 3" }`, ""))
	failed := run(t, me.Command(t, "template", "pool", template, "--size", "1"))
	if wantText(t, failed.Stderr, "the prepare script failed: exit code 3"); failed.Code == 0 {
		t.Error("the command succeeded")
	}
	first := must(me.Pools(ctx, template))(t)[0]
	await.Until(t, "it has failed again, and waits longer", func() error {
		if pool := must(me.Pools(ctx, template))(t)[0]; pool.RetryAt.Sub(first.RetryAt).Seconds() < 4 {
			return fmt.Errorf("it is %+v", pool)
		}
		return nil
	})
	me.Await(t, me.BeginSpace(t, template).ID, wire.Running, "the prepare script failed")

	t.Log("a new version is tried at once")
	publishVersion(t, me, template, rawTemplate(`yurt { prepare = "true" }`, ""))
	if pool := must(me.Pools(ctx, template))(t)[0]; pool.Trouble != "" {
		t.Errorf("it is %+v", pool)
	}
	keepWarm(t, me, template, 1)
}

func TestBrowserPool(t *testing.T) {
	me := sharedServer(t).NewUser(t, "admin")
	template := newPooledTemplate(t, me, pooledTemplate(""))
	b := signedIn(t, me)
	b.Visit("/templates/" + template + "/pool")
	b.See("main", "the same branch,")
	b.Fill("Spaces to keep warm", "1")
	b.Press("Save size")
	b.See("main", "1 of 1 warm")
	publishVersion(t, me, template, rawTemplate(`yurt { prepare = "echo no such branch; exit 3" }`, ""))
	b.See("main", "exit code 3")
	b.Audit("pool")
	b.Press("Remove")
	b.See("main", "No spaces are kept warm")

	publishVersion(t, me, template, rawTemplate("", "meta { who = user.username }"))
	b.Visit("/templates/" + template)
	b.See("main", "Its job reads user.username")
	b.Audit("cold-template")
}
