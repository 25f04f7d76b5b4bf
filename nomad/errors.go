package nomad

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/hashicorp/nomad/api"
)

// ErrUnreachable means that no answer came, so the request may or may not have
// taken effect. It is no evidence about any job or volume.
var ErrUnreachable = errors.New("no answer from Nomad")

// Refusal is Nomad's answer that it will not do something.
type Refusal struct {
	Status int
	Body   string
}

var errorListMarks = regexp.MustCompile(`\d+ errors? occurred:\s*\*|rpc error: (code = \w+ desc =)?`)

func (r *Refusal) Error() string {
	if r.Status == http.StatusForbidden {
		return "Yurt's Nomad token is not valid or lacks the right (" + r.Body + ")"
	}
	return strings.Join(strings.Fields(errorListMarks.ReplaceAllString(r.Body, "")), " ")
}

// Nomad answers 500 both to mistakes and to passing trouble; only the text tells them apart.
var passingTrouble = regexp.MustCompile(`No cluster leader|No path to (node|region)|no servers|No servers|` +
	`Not ready to serve|leadership lost|node is not the leader|keyring has not been initialized|` +
	`failed to get conn|session shutdown|EOF$|Enforcing job modify index|` +
	`no healthy controllers|failed to find instances of controller plugin|failed to find clients running controller plugin|` +
	`code = (Unavailable|Aborted|DeadlineExceeded)|connection (error|refused|reset)|error reading from server|broken pipe|plugin \S+ for type \S+ not found|currently unschedulable`)

var (
	fetchesForTask = regexp.MustCompile(`could not start: .*(pre-run hook|failed to download artifact)`)
	brokenFetch    = regexp.MustCompile(`\bEOF\b|bad response code: 50[234]|signed identities|Permission denied`)
	// A node can lose the volume or the folder that it had readied for a task, when a plugin or a server restarts meanwhile.
	lostOnTheNode = regexp.MustCompile(`could not start: (volumes: No CSI Mount Point found|task_dir: .*no such file or directory)`)
)

// letDown reports whether a task could not start for want of a storage plugin or a server that may be back soon.
func letDown(reason string) bool {
	return lostOnTheNode.MatchString(reason) ||
		fetchesForTask.MatchString(reason) && (passingTrouble.MatchString(reason) || brokenFetch.MatchString(reason))
}

// IsRefusal reports whether trying again is of no use until someone changes something.
func IsRefusal(err error) bool {
	var refusal *Refusal
	return errors.As(err, &refusal) && !passingTrouble.MatchString(refusal.Body)
}

// IsDenial reports whether Nomad turned Yurt's token down. For some seconds after its own restart it turns down a good one.
func IsDenial(err error) bool {
	refusal, refused := errors.AsType[*Refusal](err)
	return refused && refusal.Status == http.StatusForbidden
}

// lacksRight goes by the text too, since a denial that one Nomad server passes on for another is a 500.
// It is not for calls that reach a storage plugin, whose own errors may have the same words.
func lacksRight(err error) bool { return IsDenial(err) || says(err, api.PermissionDeniedErrorContent) }

func classify(err error) error {
	if _, refused := errors.AsType[*Refusal](err); refused || err == nil {
		return err
	}
	var reply api.UnexpectedResponseError
	if !errors.As(err, &reply) {
		// Without its URL, an outage reads the same for every request.
		var failed *url.Error
		if errors.As(err, &failed) {
			err = failed.Err
		}
		return fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	if status := reply.StatusCode(); status == http.StatusTooManyRequests || status > http.StatusInternalServerError {
		return fmt.Errorf("%w: %s", ErrUnreachable, http.StatusText(status))
	}
	return &Refusal{Status: reply.StatusCode(), Body: strings.TrimSpace(reply.Body())}
}

// says reports whether Nomad refused with this text. The status alone will not do:
// some missing things are a 500, and a proxy's 404 does not mean that a job is gone.
func says(err error, text string) bool {
	var refusal *Refusal
	return errors.As(err, &refusal) && strings.Contains(refusal.Body, text)
}

// complaintOf returns what Nomad found wrong with a request, if the request itself was at fault.
func complaintOf(err error) string {
	var refusal *Refusal
	if IsRefusal(err) && errors.As(err, &refusal) && refusal.Status != http.StatusForbidden {
		return refusal.Body
	}
	return ""
}
