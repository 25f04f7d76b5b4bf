package web

import (
	"cmp"
	"net/url"
	"strconv"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/rollouts"
	"github.com/yurt-spaces/yurt/web/ui"
)

const newRolloutPath = "/rollouts/new"

func (d dashboard) rolloutRoutes(g *echo.Group) {
	watch := anyChange(d.Rollouts.Watch)
	g.GET("/rollouts", d.live(d.rolloutListPage, watch))
	g.GET(newRolloutPath, handle(func(r request) error {
		if r.QueryParam("preview") != "" {
			return r.show(d.rolloutPreviewPage)
		}
		return r.show(d.newRolloutPage)
	}))
	g.POST(newRolloutPath, handle(d.previewRollout))
	g.POST("/rollouts", handle(d.startRollout))
	g.GET("/rollouts/:id", d.live(d.rolloutPage, watch))
	g.POST("/rollouts/:id/resume", handle(func(r request) error {
		rollout, err := d.Rollouts.Resume(r.ctx, r.who, r.Param("id"))
		return r.finish(err, d.rolloutPage, rolloutURL(rollout), "")
	}))
	g.POST("/rollouts/:id/cancel", handle(func(r request) error {
		rollout, err := d.Rollouts.Cancel(r.ctx, r.who, r.Param("id"))
		return r.finish(err, d.rolloutPage, rolloutURL(rollout), "")
	}))
}

func rolloutURL(rollout wire.Rollout) string { return "/rollouts/" + rollout.ID }

func rolloutTitle(rollout wire.Rollout) string {
	return ui.Sentence(string(rollout.Kind)) + " " + rollout.Selection
}

var rolloutListing = listing[wire.Rollout]{
	noun: "rollout", hint: "title, state or admin", sort: "-started", live: true,
	words: func(r wire.Rollout) []string { return []string{rolloutTitle(r), string(r.State), r.Admin} },
	columns: []column[wire.Rollout]{
		by("Rollout", rolloutTitle),
		by("State", func(r wire.Rollout) wire.RolloutState { return r.State }),
		by("By", func(r wire.Rollout) string { return r.Admin }),
		byTime("Started", func(r wire.Rollout) time.Time { return r.CreatedAt }),
	},
}

func stepListing(live bool) listing[wire.RolloutStep] {
	sort := "space"
	if !live {
		sort = "-step" // a preview leads with the spaces that wait, which the skipped ones would bury
	}
	return listing[wire.RolloutStep]{
		noun: "space", hint: "name, owner or step", sort: sort, live: live,
		words: func(s wire.RolloutStep) []string {
			return append([]string{s.Space, string(s.State), s.Detail}, s.Detaches...)
		},
		columns: []column[wire.RolloutStep]{
			by("Space", func(s wire.RolloutStep) string { return s.Space }),
			by("Version", func(s wire.RolloutStep) int { return s.FromVersion }),
			by("Step", func(s wire.RolloutStep) wire.StepState { return s.State }),
		},
	}
}

func (d dashboard) rolloutListPage(r request) (templ.Component, error) {
	list, err := d.Rollouts.List(r.ctx, r.who)
	return rolloutListView(rolloutListing.of(r, "/rollouts", list)), err
}

func (d dashboard) rolloutPage(r request) (templ.Component, error) {
	rollout, err := d.Rollouts.Get(r.ctx, r.who, r.Param("id"))
	return rolloutView(rollout, stepListing(true).of(r, rolloutURL(rollout), rollout.Steps)), err
}

func (d dashboard) newRolloutPage(r request) (templ.Component, error) {
	if err := access.Require(r.who, access.ManageSpaces); err != nil {
		return nil, err
	}
	all, err := d.Catalog.List(r.ctx, r.who)
	templates := []ui.Option{{Label: "Any"}}
	for _, template := range all {
		templates = append(templates, ui.Option{Value: template.Name, Label: template.Name})
	}
	return newRolloutView(r.form(), templates), err
}

// rolloutRequest takes a form with nothing chosen for all spaces, since a preview comes before any change.
func rolloutRequest(r request) wire.NewRollout {
	return wire.NewRollout{
		Kind: wire.RolloutKind(r.FormValue("kind")), Template: r.FormValue("template"), Owner: r.FormValue("owner"), All: true,
		Outdated: r.FormValue("outdated") != "", Spaces: r.words("spaces"),
		AtOnce: r.number("at_once"), MaxFailures: r.number("max_failures"), Expect: r.FormValue("expect"),
	}
}

func (d dashboard) rolloutPreviewPage(r request) (templ.Component, error) {
	plan, err := d.Rollouts.Preview(r.ctx, r.who, rolloutRequest(r))
	return rolloutPreviewView(r.form(), plan, stepListing(false).of(r, rolloutFormURL(r.form(), "preview", "true"), plan.Steps)), err
}

func (d dashboard) previewRollout(r request) error {
	if err := r.show(d.rolloutPreviewPage); err != nil {
		return r.refuse(err, d.newRolloutPage)
	}
	return nil
}

func (d dashboard) startRollout(r request) error {
	rollout, err := d.Rollouts.Start(r.ctx, r.who, rolloutRequest(r))
	return r.finish(err, d.rolloutPreviewPage, rolloutURL(rollout), "")
}

// rolloutFields are those of the form, which the preview carries along.
var rolloutFields = []string{"kind", "template", "owner", "outdated", "spaces", "at_once", "max_failures"}

func rolloutFormURL(typed url.Values, pairs ...string) string {
	for _, name := range rolloutFields {
		pairs = append(pairs, name, typed.Get(name))
	}
	return link(newRolloutPath, pairs...)
}

func atOnceField(typed url.Values) ui.Field {
	return ui.Field{
		Name: "at_once", Label: "Spaces at a time", Kind: ui.Number, Value: cmp.Or(typed.Get("at_once"), strconv.Itoa(rollouts.DefaultAtOnce)),
		Attrs: templ.Attributes{"min": 1, "max": rollouts.MostAtOnce},
	}
}

func detaching(steps []wire.RolloutStep) (spaces int) {
	for _, step := range steps {
		spaces += min(len(step.Detaches), 1)
	}
	return spaces
}

var (
	rolloutTones = map[wire.RolloutState]ui.Tone{wire.RolloutRunning: ui.Warn, wire.RolloutHalted: ui.Danger, wire.RolloutFinished: ui.Good}
	stepTones    = map[wire.StepState]ui.Tone{wire.StepWorking: ui.Warn, wire.StepFailed: ui.Danger, wire.StepDone: ui.Good}
)
