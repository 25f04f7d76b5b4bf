package nomad

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strconv"
	"sync"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"
)

// Errors of CopyLog and FollowLog.
var (
	ErrNoLog        = errors.New("the task has no log")
	ErrTooManyTails = errors.New("too many logs are being followed at once")
)

// Log names the end of one task's output.
type Log struct {
	Namespace, AllocID, Task string
	Bytes                    int // of each of standard output and standard error
}

// CopyLog writes the end of a task's standard output, then that of its standard error.
func (c *Client) CopyLog(ctx context.Context, log Log, to io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := copyStream(ctx, c.calls, log, "stdout", log.tail(), false, to); err != nil {
		return err
	}
	return copyStream(ctx, c.calls, log, "stderr", log.tail(), false, to)
}

// FollowLog writes both streams as they come, until ctx ends.
func (c *Client) FollowLog(ctx context.Context, log Log, to io.Writer) error {
	select {
	case c.followedLogs <- struct{}{}:
		defer func() { <-c.followedLogs }()
	default:
		return ErrTooManyTails
	}
	shared := &lockedWriter{to: to}
	group, groupCtx := errgroup.WithContext(ctx)
	for _, stream := range []string{"stdout", "stderr"} {
		group.Go(func() error { return c.followStream(groupCtx, log, stream, shared) })
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// followStream first reads a short log outright, since Nomad holds the end of a followed one back for 200 ms.
func (c *Client) followStream(ctx context.Context, log Log, stream string, to io.Writer) error {
	var soFar bytes.Buffer
	from := log.tail()
	if err := copyStream(ctx, c.streams, log, stream, from, false, &soFar); err != nil {
		return err
	}
	if soFar.Len() < log.Bytes { // that is all of it, so its length is where the rest begins
		from = position{"start", soFar.Len()}
		if _, err := soFar.WriteTo(to); err != nil {
			return err
		}
	}
	return copyStream(ctx, c.streams, log, stream, from, true, to)
}

// A position is a number of bytes from the "start" or the "end" of a log.
type position struct {
	origin string
	offset int
}

func (l Log) tail() position { return position{"end", l.Bytes} }

// copyStream goes through Nomad's server. The api module's own reader first tries
// the node's address, which Yurt often cannot reach.
func copyStream(ctx context.Context, client *api.Client, log Log, stream string, from position, follow bool, to io.Writer) error {
	options := &api.QueryOptions{Namespace: log.Namespace, Params: map[string]string{
		"task": log.Task, "type": stream, "plain": "true", "follow": strconv.FormatBool(follow),
		"origin": from.origin, "offset": strconv.Itoa(from.offset),
	}}
	body, err := client.Raw().Response("/v1/client/fs/logs/"+log.AllocID, options.WithContext(ctx))
	if err = classify(err); err != nil {
		for _, absence := range []string{"not started yet", "nknown allocation", "no such file", "not found", "is disabled"} {
			if says(err, absence) {
				return ErrNoLog
			}
		}
		return err
	}
	defer body.Close()
	_, err = io.Copy(to, body)
	return err
}

type lockedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}
