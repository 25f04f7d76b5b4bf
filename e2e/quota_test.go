package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/needs"
)

const racers = 20

// race has 20 clients call at once, and returns the spaces of those that succeed and the errors of the rest.
func race(call func(i int) (wire.Space, error)) (won []wire.Space, lost []error) {
	var group sync.WaitGroup
	var lock sync.Mutex
	start := make(chan struct{})
	for i := range racers {
		group.Go(func() {
			<-start
			space, err := call(i)
			lock.Lock()
			defer lock.Unlock()
			if err != nil {
				lost = append(lost, err)
			} else {
				won = append(won, space)
			}
		})
	}
	close(start)
	group.Wait()
	return won, lost
}

func wantWinners(t *testing.T, count, status int, refusal string, call func(i int) (wire.Space, error)) []wire.Space {
	t.Helper()
	won, lost := race(call)
	if len(won) != count {
		t.Fatalf("%d of %d succeeded, want %d; the rest: %v", len(won), racers, count, lost)
	}
	for _, err := range lost {
		wantRefusal(t, err, status, refusal)
	}
	return won
}

// limitedMember returns a new member with these limits, whose spaces go when the test ends.
func limitedMember(t *testing.T, s *yurtServer, limits wire.QuotaLimits) *user {
	me := s.NewUser(t, "member")
	me.limit(t, limits)
	t.Cleanup(func() {
		spaces, _ := me.Spaces(context.Background(), wire.SpaceQuery{})
		var group sync.WaitGroup
		for _, space := range spaces {
			group.Go(func() { me.discard(t, space.ID) })
		}
		group.Wait()
	})
	return me
}

func (u *user) limit(t *testing.T, limits wire.QuotaLimits) {
	t.Helper()
	check(t, u.server.Admin.SetQuota(t.Context(), wire.UserQuota, u.Name, limits))
}

func (u *user) wantUse(t *testing.T, want wire.Amounts) {
	t.Helper()
	if got := must(u.Quota(t.Context(), ""))(t).Used; got != want {
		t.Fatalf("the use is %+v, want %+v", got, want)
	}
}

// pricedTemplate asks for var.memory plus global.extra MiB, and is open to members.
func pricedTemplate(t *testing.T, s *yurtServer) string {
	name := s.Admin.NewTemplate(t, rawTemplate("variable \"memory\" {\ntype = number\ndefault = 64\n}",
		"resources {\ncpu = 10\nmemory = var.memory + global.extra\n}"))
	s.Admin.CLI(t, "global", "set", "extra", "0", "--template", name)
	must(s.Admin.OpenTemplate(t.Context(), name, wire.NoIsolation))(t)
	return name
}

func TestQuotaHoldsUnderRaces(t *testing.T) {
	t.Parallel()
	s, ctx := sharedServer(t), t.Context()
	me, template := limitedMember(t, s, wire.QuotaLimits{Spaces: new(5)}), pricedTemplate(t, s)
	create := func(name string) (wire.Space, error) {
		return me.Create(ctx, wire.NewSpace{Name: name, Template: template, Start: new(false)}, client.NoWait)
	}
	numbered := func(i int) (wire.Space, error) { return create(fmt.Sprint("s", i)) }
	wantWinners(t, 5, 403, "Spaces: this needs 1 more, but the limit is 5, with 5 in use", numbered)

	me.limit(t, wire.QuotaLimits{Running: new(5)})
	wantWinners(t, racers-5, 409, "already a space named", numbered)
	started := wantWinners(t, 5, 403, "Running spaces", func(i int) (wire.Space, error) {
		return me.Start(ctx, fmt.Sprint("s", i), client.NoWait)
	})
	for _, space := range started {
		me.Await(t, space.ID, wire.Running, "")
	}
	me.wantUse(t, wire.Amounts{Spaces: racers, Running: 5, CPU: 50, Memory: 5 * 64})

	me.limit(t, wire.QuotaLimits{Memory: new(6*64 + 63)})
	wantWinners(t, 1, 403, "Memory", func(i int) (wire.Space, error) {
		return me.Create(ctx, wire.NewSpace{Name: fmt.Sprint("m", i), Template: template}, client.NoWait)
	})
	wantWinners(t, 1, 409, "already a space named", func(int) (wire.Space, error) { return create("same") })
}

func TestQuotaHoldsOnEveryWayToRun(t *testing.T) {
	t.Parallel()
	s, ctx := sharedServer(t), t.Context()
	me, template := limitedMember(t, s, wire.QuotaLimits{Memory: new(100)}), pricedTemplate(t, s)
	space := me.NewSpace(t, template)
	other := must(me.Create(ctx, wire.NewSpace{Name: "other", Template: template, Start: new(false)}, client.NoWait))(t)
	_, err := me.Wake(ctx, other.ID, wire.Wake{})
	wantRefusal(t, err, 403, "Memory: this needs 64 MiB more, but the limit is 100 MiB, with 64 MiB in use")
	_, err = me.Restart(ctx, other.ID, client.NoWait)
	wantRefusal(t, err, 403, "Memory")
	bigger := wire.Update{Variables: values("memory", 101)}
	_, err = me.PreviewUpdate(ctx, space.ID, bigger)
	wantRefusal(t, err, 403, "needs 37 MiB more")
	_, err = me.Update(ctx, space.ID, bigger, client.NoWait)
	wantRefusal(t, err, 403, "needs 37 MiB more")
	must(me.PreviewUpdate(ctx, space.ID, wire.Update{Variables: values("memory", 100)}))(t)
	me.wantUse(t, wire.Amounts{Spaces: 2, Running: 1, CPU: 10, Memory: 64})

	t.Log("over quota, what takes no more is allowed")
	me.limit(t, wire.QuotaLimits{Spaces: new(0), Running: new(0), Memory: new(0)})
	me.mustUpdate(t, space.ID, wire.Update{Variables: values("memory", 48)})
	me.wantUse(t, wire.Amounts{Spaces: 2, Running: 1, CPU: 10, Memory: 48})

	t.Log("a render that costs more than the last fails the start, and says why")
	me.limit(t, wire.QuotaLimits{Memory: new(100)})
	s.Admin.CLI(t, "global", "set", "extra", "60", "--template", template)
	failed := must(me.Restart(ctx, space.ID, client.UntilSettled))(t)
	wantText(t, string(failed.State)+failed.Reason, "failed", "needs 60 MiB more")
	me.wantUse(t, wire.Amounts{Spaces: 2})

	t.Log("a render that costs less than the last is not refused for the old cost")
	s.Admin.CLI(t, "global", "set", "extra", "--template", template, "--", "-24")
	me.limit(t, wire.QuotaLimits{Memory: new(40)})
	me.CLI(t, "start", other.Name)
	wantText(t, strings.Join(strings.Fields(me.CLI(t, "quota")), " "), "Memory 40 MiB 40 MiB 0 MiB user "+me.Name)
	me.CLI(t, "stop", other.Name)
	me.wantUse(t, wire.Amounts{Spaces: 2})

	t.Log("only those who manage users set quotas or see another's")
	wantRefusal(t, me.SetQuota(ctx, wire.UserQuota, me.Name, wire.QuotaLimits{}), 403)
	_, err = me.Quota(ctx, "admin")
	wantRefusal(t, err, 403)
	wantExit(t, s.Admin.Command(t, "quota", "set", "user", me.Name, "--memory", "16"), 1, "a size with its unit")
	s.Admin.CLI(t, "quota", "set", "user", strings.ToUpper(me.Name), "--storage", "2 GiB")
	wantText(t, strings.Join(strings.Fields(s.Admin.CLI(t, "quota", "list")), " "), me.Name+" - - - 40 MiB 2 GiB")
}

func TestARolloutKeepsToTheOwnersQuota(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	me, template := limitedMember(t, s, wire.QuotaLimits{Memory: new(100)}), pricedTemplate(t, s)
	space := me.NewSpace(t, template)
	publishVersion(t, s.Admin, template, rawTemplate("", ""))
	result := run(t, s.Admin.Command(t, "rollout", "update", "--template", template, "--yes"))
	wantText(t, result.Stdout+result.Stderr, "needs 192 MiB more")
	if after := me.Await(t, space.ID, wire.Running, ""); after.Version != 1 {
		t.Errorf("it was moved to version %d", after.Version)
	}
}

func TestQuotaCountsStorage(t *testing.T) {
	t.Parallel()
	needs.Root(t)
	s, ctx := sharedServer(t), t.Context()
	me := limitedMember(t, s, wire.QuotaLimits{Storage: new(11 << 10)})
	template := s.Admin.NewTemplate(t, diskTemplate("home", sizedByDisk, ""))
	must(s.Admin.OpenTemplate(ctx, template))(t)
	space := me.NewSpace(t, template)
	home := space.Volumes[0].Volume
	_, err := me.Grow(ctx, home, "12GiB", client.NoWait)
	wantRefusal(t, err, 403, "Storage: this needs 11 GiB more", "the limit is 11 GiB, with 1 GiB in use")
	_, err = me.Update(ctx, space.ID, wire.Update{Variables: values("disk", 12)}, client.NoWait)
	wantRefusal(t, err, 403, "Storage")
	must(me.Grow(ctx, home, "6GiB", client.UntilSettled))(t)
	snapshot := must(me.Snapshot(ctx, home, "", client.UntilSettled))(t).Snapshots[0]
	_, err = me.Create(ctx, wire.NewSpace{Name: "fork", Fork: snapshot.ID}, client.NoWait)
	wantRefusal(t, err, 403, "needs 6 GiB more")

	t.Log("a transfer needs room for the space and for its volumes")
	gift := must(s.Admin.Create(ctx, wire.NewSpace{Name: unique("s"), Template: template, Variables: values("disk", 6), Start: new(false)}, client.NoWait))(t)
	_, err = s.Admin.Transfer(ctx, gift.ID, me.Name)
	wantRefusal(t, err, 403, "Storage")
	me.limit(t, wire.QuotaLimits{Spaces: new(1)})
	_, err = s.Admin.Transfer(ctx, gift.ID, me.Name)
	wantRefusal(t, err, 403, "Spaces")
	s.Admin.discard(t, gift.ID)

	must(me.DeleteKeepingVolumes(ctx, space.ID, client.UntilSettled))(t)
	me.wantUse(t, wire.Amounts{Storage: 6 << 10})
	me.limit(t, wire.QuotaLimits{Storage: new(0)})
	must(me.DeleteVolume(ctx, home, client.UntilSettled))(t)
	me.wantUse(t, wire.Amounts{})
}

func TestCreateOnceAndForOthers(t *testing.T) {
	t.Parallel()
	s, ctx := startServer(t, localMode("raw_exec")), t.Context()
	me := s.NewUser(t, "member")
	me.limit(t, wire.QuotaLimits{Spaces: new(1)})
	request := wire.NewSpace{Name: "once", Template: pricedTemplate(t, s), Start: new(false), IdempotencyKey: "k"}
	made := wantWinners(t, racers, 0, "", func(int) (wire.Space, error) { return me.Create(ctx, request, client.NoWait) })
	for _, space := range made {
		if space.ID != made[0].ID {
			t.Fatalf("one key made %s and %s", space.ID, made[0].ID)
		}
	}

	s.Signal(t, syscall.SIGKILL)
	s.Start(t)
	me.URL = s.URL
	body := fmt.Sprintf(`{"start": false, "template": %q, "name": "once"}`, request.Template)
	retry := must(http.NewRequestWithContext(ctx, http.MethodPost, s.URL+"/api/v1/spaces", strings.NewReader(body)))(t)
	retry.Header = http.Header{"Authorization": {"Bearer " + me.Token}, "Content-Type": {"application/json"}, "Idempotency-Key": {"k"}}
	reply, err := http.DefaultClient.Do(retry)
	check(t, err)
	defer reply.Body.Close()
	var again wire.Space
	if err := json.NewDecoder(reply.Body).Decode(&again); err != nil || again.ID != made[0].ID {
		t.Fatalf("after a restart the key gives %s, %+v (%v)", reply.Status, again, err)
	}
	changed := request
	changed.Name, changed.Owner = "twice", me.Name
	_, err = me.Create(ctx, changed, client.NoWait)
	wantRefusal(t, err, 422, "another request")

	t.Log("a taken name is a conflict at its field, and faults come together")
	_, err = me.Create(ctx, wire.NewSpace{Name: "Once", Template: request.Template}, client.NoWait)
	wantRefusal(t, err, 409)
	if problem, _ := errors.AsType[*wire.Problem](err); problem.Fields["name"] == "" {
		t.Errorf("the name is not among the fields of %+v", err)
	}
	_, err = me.Create(ctx, wire.NewSpace{Name: "no_good", Template: request.Template, Variables: values("memory", "x")}, client.NoWait)
	wantRefusal(t, err, 422, "name: ", "variables.memory: ")

	t.Log("another caller has keys of their own, and the owner's quota counts")
	_, err = s.Admin.Create(ctx, changed, client.NoWait)
	wantRefusal(t, err, 403, "quota of "+me.Name)
	must(me.Delete(ctx, "once", client.UntilSettled))(t)
	_, err = me.Create(ctx, request, client.NoWait)
	wantRefusal(t, err, 409, "since been deleted")
	s.Admin.CLI(t, "create", "gift", "--template", request.Template, "--owner", me.Name, "--idempotency-key", "k")
	me.Await(t, "gift", wire.Running, "")
	_, err = me.Create(ctx, wire.NewSpace{Name: "x", Template: request.Template, Owner: "admin"}, client.NoWait)
	wantRefusal(t, err, 403, "you may not")
}

func TestBrowserQuota(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	me, template := s.NewUser(t, "admin"), pricedTemplate(t, s)
	b := signedIn(t, me)
	b.Tolerate("422")
	b.Visit("/quotas")
	b.Fill("Name", me.Name)
	b.Fill("Spaces", "3")
	b.Fill("Memory", "1")
	b.Press("Save limits")
	b.See(".fault", "Memory must be a size with its unit")
	b.Fill("Memory", "1GiB")
	b.Press("Save limits")
	b.Press("Edit user " + me.Name)
	b.WantValue("Memory", "1 GiB")
	b.Audit("quotas")

	b.Visit("/spaces/new?template=" + template)
	b.See("#cost", "64 MiB")
	b.Fill("Memory", "2048")
	b.See("#cost", "Not enough")
	b.Audit("new-space-cost")
	b.Tolerate("403")
	b.Press("Create and start")
	b.See("#refusal", "this needs 2 GiB more")
	b.See("#cost", "Not enough")
	b.Press("Quota of " + me.Name)
	b.See("table", "user "+me.Name)
	b.Audit("quota")

	b.Visit("/quotas")
	b.Press("Remove user " + me.Name)
	b.See("body", "The limits are saved")
	if limits := must(me.Quota(t.Context(), ""))(t).Limits; limits != (wire.QuotaLimits{}) {
		t.Errorf("the removed rule leaves %+v", limits)
	}
}
