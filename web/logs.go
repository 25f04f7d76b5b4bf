package web

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/spaces"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/problem"
	"github.com/yurt-spaces/yurt/web/stream"
	"github.com/yurt-spaces/yurt/web/ui"
)

func (d dashboard) logRoutes(g *echo.Group) {
	g.GET("/spaces/:space/logs", d.live(d.spacePage(d.logsTab), d.watchLog))
}

// logChoice is a task's log, now or as kept from the last failed run, or else the output of scripts and apps.
type logChoice struct{ task, failed, scripts string }

var scriptLog = logChoice{scripts: "true"}

func logChoiceOf(r request) logChoice {
	return logChoice{r.QueryParam("task"), r.QueryParam("failed"), r.QueryParam("scripts")}
}

func (c logChoice) url(space wire.Space) string {
	return link(spaceURL(space)+"/logs", "task", c.task, "failed", c.failed, "scripts", c.scripts)
}

func (d dashboard) logsTab(r request, space wire.Space) (templ.Component, error) {
	chosen := logChoiceOf(r)
	var links []ui.Link
	offer := func(label string, choice logChoice) {
		current := chosen == choice || chosen == logChoice{} && choice.task != "" && len(links) == 0
		links = append(links, ui.Link{Label: label, URL: choice.url(space), Current: current})
	}
	tasks, _ := d.Spaces.Tasks(r.ctx, r.who, space.ID) // the log itself says why Nomad did not answer
	for _, task := range tasks {
		offer("Task "+task, logChoice{task: task})
	}
	if space.May.Enter {
		offer("Scripts and apps", scriptLog)
	}
	failed, err := d.Spaces.FailedTasks(r.ctx, r.who, space.ID)
	for _, task := range failed {
		offer("Last failed run: "+task, logChoice{task: task, failed: "true"})
	}
	return logsView(space, chosen.url(space), links), err
}

// watchLog sends the log in the page's own stream, because a browser has few connections to spare.
func (d dashboard) watchLog(r request, events stream.Events) (<-chan struct{}, error) {
	space, err := d.Spaces.Get(r.ctx, r.who, r.Param("space"))
	if err != nil {
		return nil, err
	}
	go d.sendLogs(r.ctx, r.who, space.ID, logChoiceOf(r), events)
	return d.Spaces.WatchAround(r.ctx, r.who, space.ID), nil
}

// sendLogs sends the log as it is, and starts again with each later run.
func (d dashboard) sendLogs(ctx context.Context, who model.Actor, id string, chosen logChoice, events stream.Events) {
	first := true
	for space, err := range d.Spaces.Follow(ctx, who, id) {
		if err != nil || !first && space.State != wire.Starting && space.State != wire.Running {
			continue
		}
		first = false
		_ = events.Send("log-start", nil) // a broken connection ends ctx
		if err := d.copyLog(ctx, who, id, chosen, logEvents{events}); err != nil && ctx.Err() == nil {
			fmt.Fprintf(logEvents{events}, "[Yurt could not read the log: %s]\n", problem.From(err).Detail)
		}
	}
}

func (d dashboard) copyLog(ctx context.Context, who model.Actor, id string, chosen logChoice, to io.Writer) (err error) {
	var log spaces.Log
	if chosen.scripts != "" {
		log, err = d.Spaces.ScriptLog(ctx, who, id, true)
	} else {
		log, err = d.Spaces.Log(ctx, who, id, wire.LogQuery{Task: chosen.task, Failed: chosen.failed != "", Follow: true})
	}
	if err != nil {
		return err
	}
	return log(to)
}

// logEvents sends bytes as events. They go in base64, since a write may end inside a character.
type logEvents struct{ stream.Events }

func (e logEvents) Write(p []byte) (int, error) {
	return len(p), e.Send("log", base64.StdEncoding.AppendEncode(nil, p))
}
