package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/problem"
	"github.com/yurt-spaces/yurt/web/stream"
)

func (s server) spaceStreams() {
	route(s, "GET /spaces/{space}/logs", "Read a task's log", s.logs, s.lasting,
		streams("text/plain", "The end of the task's standard output and standard error."))
	route(s, "GET /spaces/{space}/script-log", "Read the output of scripts and apps", s.scriptLog, s.lasting,
		streams("text/plain", "The end of what the dotfiles, the scripts and the apps printed."))
	route(s, "GET /spaces/{space}/watch", "Watch a space", s.watch, s.lasting,
		streams("text/event-stream", "An event `space` with the space, at once and after each change; and `deleted` when it is gone."))
	route(s, "GET /watch/spaces", "Watch the list of spaces", s.watchList, s.lasting, streams("text/event-stream",
		"An event `snapshot`, then `changed` and `removed`, each with its `type` and its `spaces`. The list is not paged."))
}

// streams describes a reply that is not one JSON value.
func streams(contentType, description string) option {
	return func(op *huma.Operation) {
		content := map[string]*huma.MediaType{contentType: {Schema: &huma.Schema{Type: huma.TypeString}}}
		op.Responses = map[string]*huma.Response{"200": {Description: description, Content: content}}
	}
}

func streaming(send func(http.ResponseWriter)) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) { send(humaecho.UnwrapV4(ctx).Response()) }}
}

func (s server) logs(ctx context.Context, who model.Actor, in *struct {
	SpaceRef
	wire.LogQuery
},
) (*huma.StreamResponse, error) {
	log, err := s.Spaces.Log(ctx, who, in.Space, in.LogQuery)
	return wholeOrBroken(textReply, func(text io.Writer) error {
		err := log(text)
		if err != nil {
			fmt.Fprintf(text, "\n[Yurt could not read the log: %s]\n", problem.From(err).Detail)
		}
		return err
	}), err
}

func (s server) watch(ctx context.Context, who model.Actor, in *SpaceRef) (*huma.StreamResponse, error) {
	space, err := s.Spaces.Get(ctx, who, in.Space)
	return streaming(func(to http.ResponseWriter) {
		events := stream.StartEvents(to)
		defer events.Close()
		for latest, err := range s.Spaces.Follow(ctx, who, space.ID) {
			if errors.Is(err, model.ErrNotFound) {
				_ = events.Send("deleted", []byte("{}"))
			}
			if err != nil || sendJSON(events, "space", latest) != nil {
				return
			}
		}
	}), err
}

func (s server) watchList(ctx context.Context, who model.Actor, in *wire.SpaceQuery) (*huma.StreamResponse, error) {
	news, err := s.Spaces.FollowList(ctx, who, *in)
	return streaming(func(to http.ResponseWriter) {
		events := stream.StartEvents(to)
		defer events.Close()
		for event := range news {
			if sendJSON(events, string(event.Type), event) != nil {
				return
			}
		}
	}), err
}

func sendJSON(events stream.Events, name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return events.Send(name, data)
}

func textReply(to http.ResponseWriter) io.Writer {
	return stream.Start(to, "text/plain; charset=utf-8")
}

// wholeOrBroken streams a reply, and breaks the connection if that fails, so that no client takes a part for the whole.
func wholeOrBroken(start func(http.ResponseWriter) io.Writer, send func(io.Writer) error) *huma.StreamResponse {
	return streaming(func(to http.ResponseWriter) {
		if send(start(to)) != nil {
			panic(http.ErrAbortHandler)
		}
	})
}

func (s server) scriptLog(ctx context.Context, who model.Actor, in *struct {
	SpaceRef
	Follow bool `query:"follow" doc:"Keep sending until the space stops."`
},
) (*huma.StreamResponse, error) {
	log, err := s.Spaces.ScriptLog(ctx, who, in.Space, in.Follow)
	return wholeOrBroken(textReply, log), err
}
