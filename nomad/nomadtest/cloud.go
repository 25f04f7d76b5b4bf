package nomadtest

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/internal/needs"
)

// The cloud plugin's ID, and the secret that its volumes must carry.
const (
	CloudPluginID    = "cloud"
	CloudSecretName  = "api_key"
	CloudSecretValue = "cloud-s3cret"
)

const journalFile = "journal.jsonl"

// Cloud is a running CSI plugin that behaves like a cloud's: a volume must be attached
// and staged before it is mounted, detaching is slow, and the controller demands a secret.
type Cloud struct{ dir string }

// Call is a finished call about one volume.
type Call struct {
	Method     string // as CSI names it, such as "ControllerUnpublishVolume"
	Volume     string // the plugin's ID for it, which Nomad shows as ExternalID
	Start, End time.Time
	Error      string
}

// StartCloud runs the cloud plugin on this Nomad, and waits until it is healthy.
func (n *Nomad) StartCloud(t testing.TB, detachTakes time.Duration) *Cloud {
	t.Helper()
	needs.Root(t)
	cloud := &Cloud{dir: filepath.Join(n.Dir, "cloud")}
	check(t, n.RunPlugin(t.Context(), CloudPluginID, selfCommand(t, cloudPluginArg, detachTakes.String()), cloud.dir))
	AwaitPlugin(t, n.API(), CloudPluginID)
	return cloud
}

// Journal returns the calls so far, refused ones included, in the order in which they ended.
func (c *Cloud) Journal(t testing.TB) []Call {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(c.dir, journalFile))
	check(t, err)
	var calls []Call
	for line := range bytes.Lines(text[:bytes.LastIndexByte(text, '\n')+1]) { // the last may be half written
		var call Call
		check(t, json.Unmarshal(line, &call))
		calls = append(calls, call)
	}
	return calls
}
