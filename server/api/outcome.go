package api

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"
	"time"

	"github.com/yurt-spaces/yurt/model"
)

const longestWait = 10 * time.Minute

// Waiting lets a caller wait for the outcome of a change.
type Waiting struct {
	Wait bool `query:"wait" doc:"Answer once it has settled, for better or worse, or is gone. After 10 minutes the answer is 202."`
}

type settling interface{ Settled() bool }

// outcome is 202 while a thing is still on its way, 200 once it has settled, and 204 once it is gone.
type outcome[T settling] struct {
	Status int
	Body   *T
}

// await follows a thing until it settles, if the caller asked to wait.
func await[T settling](ctx context.Context, waiting Waiting, thing T, follow func(context.Context) iter.Seq2[T, error]) (*outcome[T], error) {
	if waiting.Wait {
		ctx, cancel := context.WithTimeout(ctx, longestWait)
		defer cancel()
		for latest, err := range follow(ctx) {
			if errors.Is(err, model.ErrNotFound) {
				return &outcome[T]{Status: http.StatusNoContent}, nil
			}
			if err != nil {
				return nil, err
			}
			if thing = latest; thing.Settled() {
				break
			}
		}
	}
	if thing.Settled() {
		return &outcome[T]{http.StatusOK, &thing}, nil
	}
	return &outcome[T]{http.StatusAccepted, &thing}, nil
}

// optional returns a request's body, or its zero value if none was sent.
func optional[T any](body *T) T { return *cmp.Or(body, new(T)) }
