package web

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/problem"
	"github.com/yurt-spaces/yurt/web/stream"
	"github.com/yurt-spaces/yurt/web/ui"
)

func (d dashboard) logRoutes(g *echo.Group) {
	g.GET("/spaces/:space/logs", d.live(d.spacePage(d.logsTab), d.watchLog))
}

// logChoice is a task's log, or else the output of the template's scripts and apps.
type logChoice struct{ task, scripts string }

func logChoiceOf(r request) logChoice {
	return logChoice{r.QueryParam("task"), r.QueryParam("scripts")}
}

func (c logChoice) url(space wire.Space) string {
	return link(spaceURL(space)+"/logs", "task", c.task, "scripts", c.scripts)
}

func (d dashboard) logsTab(r request, space wire.Space) (templ.Component, error) {
	chosen := logChoiceOf(r)
	tasks, _ := d.Spaces.Tasks(r.ctx, r.who, space.ID) // the log itself says why Nomad did not answer
	var links []ui.Link
	for i, task := range tasks {
		current := chosen.task == task || chosen == logChoice{} && i == 0
		links = append(links, ui.Link{Label: "Task " + task, URL: logChoice{task: task}.url(space), Current: current})
	}
	if space.Owner == r.who.Name {
		links = append(links, ui.Link{Label: "Scripts and apps", URL: logChoice{scripts: "true"}.url(space), Current: chosen.scripts != ""})
	}
	return logsView(space, chosen.url(space), links), nil
}

// watchLog sends the log in the page's own stream, because a browser has few connections to spare.
func (d dashboard) watchLog(r request, events stream.Events) (<-chan struct{}, error) {
	space, err := d.Spaces.Get(r.ctx, r.who, r.Param("space"))
	if err != nil {
		return nil, err
	}
	go d.sendLogs(r.ctx, r.who, space.ID, logChoiceOf(r), events)
	return d.Spaces.WatchOne(r.ctx, r.who, space.ID), nil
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

func (d dashboard) copyLog(ctx context.Context, who model.Actor, id string, chosen logChoice, to io.Writer) error {
	if chosen.scripts == "" {
		log, err := d.Spaces.Log(ctx, who, id, wire.LogQuery{Task: chosen.task, Follow: true})
		if err != nil {
			return err
		}
		return log(to)
	}
	output, err := d.Spaces.Open(ctx, who, id, protocol.Request{Kind: protocol.KindScriptLog, Follow: true})
	if err != nil {
		return err
	}
	defer output.Close()
	_, _ = io.Copy(to, output) // it breaks off when the space stops, which the page shows
	return nil
}

// logEvents sends bytes as events. They go in base64, since a write may end inside a character.
type logEvents struct{ stream.Events }

func (e logEvents) Write(p []byte) (int, error) {
	return len(p), e.Send("log", base64.StdEncoding.AppendEncode(nil, p))
}
