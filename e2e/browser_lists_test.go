package e2e

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
)

// typeSearch puts the cursor in the list's search, and types.
func (b *browser) typeSearch(text string) {
	b.t.Helper()
	b.Focus("input[type=search]")
	b.Keys(text)
}

// enterOn follows a link by keyboard.
func (b *browser) enterOn(selector string) {
	b.t.Helper()
	b.Focus(selector)
	b.Keys(kb.Enter)
}

func TestBrowserLongLists(t *testing.T) {
	t.Parallel()
	s := startServer(t, localMode("raw_exec"))
	me, ctx := s.Admin, t.Context()
	space := me.NewSpace(t, "shell")
	me.Sh(t, space.ID, "mkdir many many/zoo && cd many && seq -f file-%04g 1000 | xargs touch && echo text > file-0500")
	for i := range 52 {
		name := fmt.Sprintf("many-%02d", i)
		must(me.CreateUser(ctx, wire.NewUser{Username: name, Email: name + "@example.com", Service: true}))(t)
		must(me.Create(ctx, wire.NewSpace{Name: name, Template: "shell", Start: new(false)}, client.NoWait))(t)
		must(me.CreateToken(ctx, wire.NewToken{Name: name}))(t)
		check(t, me.CreateGroup(ctx, name))
		check(t, me.AddMember(ctx, "many-00", name))
	}
	edited := me.NewTemplate(t, rawTemplate("", ""))
	for i := range 21 {
		publishVersion(t, me, edited, rawTemplate(fmt.Sprintln("# edit", i), ""))
	}
	node := "/cluster/nodes/" + must(me.Nodes(ctx))(t)[0].ID
	b := openBrowser(t, s)
	b.UseLink()
	const firstRow = "tbody tr:first-child"

	t.Log("by keyboard alone: the next page, another order, and a search that keeps it")
	b.Visit("/spaces/" + space.ID + "/files?path=many")
	b.See(firstRow, "zoo/")
	b.enterOn(".list-pages a")
	b.See(".list-pages", "101 to 200 of 1,001")
	b.enterOn("th a[href$='sort=size']")
	b.enterOn("th[aria-sort=ascending] a[href$='sort=-size']")
	b.See(firstRow, "file-0500")
	b.typeSearch("050")
	b.See("tbody:has(> :last-child:nth-child(11)) > :first-child", "file-0500")
	b.Audit("list-files")
	b.Keys("x")
	b.See(".empty", "No file matches")

	t.Log("a form leads back to the page that it was on")
	b.Visit("/groups?sort=-name&page=2")
	b.Fill("New member of many-41", "admin")
	b.Keys(kb.Enter)
	b.See(".flash", "They are in the group")
	b.See("#groups > :first-child", "many-41")

	t.Log("a live list keeps its search and order as it changes")
	b.Visit("/volumes?sort=-used-by")
	b.typeSearch("many-5")
	b.See("tbody:has(> :last-child:nth-child(2)) > :first-child", "many-51")
	must(me.Create(ctx, wire.NewSpace{Name: "many-59", Template: "shell", Start: new(false)}, client.NoWait))(t)
	b.See(firstRow, "many-59")

	rollout := must(me.StartRollout(ctx, wire.NewRollout{Kind: wire.RestartRollout, All: true}, client.UntilSettled))(t)
	for _, page := range []struct{ name, path, selector, text string }{
		{"list-users", "/users?page=999&sort=nonsense", ".list-pages", "51 to 53 of 53"},
		{"list-tokens", "/account?search=MANY+07", "#tokens tr:only-child", "many-07"},
		{"", "/rollouts/new?preview=true&kind=restart&sort=-step", firstRow, "Will be restarted"},
		{"", "/rollouts/" + rollout.ID + "?sort=step", firstRow, space.Name},
		{"", "/rollouts?search=halted", ".empty", "No rollout matches"},
		{"", "/cluster?search=nowhere", ".empty", "No node matches"},
		{"", "/spaces/new?search=nothing", ".empty", "No template matches"},
		{"", "/audit?sort=when&action=user.create&subject=many", firstRow, "many-00"},
		{"", "/spaces?sort=state", firstRow, space.Name},
		{"", "/spaces?sort=-last-used&search=many", firstRow, "many-59"},
		{"", "/spaces?sort=template&page=2", firstRow, "many-50"},
		{"list-spaces", "/spaces?sort=-name&page=2", firstRow, "many-03"},
		{"list-history", "/templates/" + edited + "/history", ".list-pages", "1 to 20 of 22"},
		{"list-node", node + "?search=" + space.Name, "#spaces tr:only-child", space.Name},
		{"list-groups", "/groups?search=many-00", ".card", "and 22 more"},
	} {
		b.Visit(page.path)
		inPage[bool](b, "updates of "+page.path+" keep its search", `() => {
			const live = document.body.dataset.live, search = (url) => new URL(url, location).searchParams.get("search");
			if (live && search(live) !== search(location)) throw live;
		}`)
		if b.See(page.selector, page.text); page.name != "" {
			b.Audit(page.name)
		}
	}
}
