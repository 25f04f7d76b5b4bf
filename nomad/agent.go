package nomad

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

// AgentProgram is the agent's file name, in its archive and in its folder.
const AgentProgram = "yurt-agent"

const (
	// Where the agent is inside a task: mounted, or unpacked within the task's local folder.
	agentMount    = "/.yurt"
	agentUnpacked = ".yurt"
	// Nomad renews an identity halfway, so agents can reconnect through half a day's outage of Nomad.
	identityLifetime = 24 * time.Hour
)

// AgentDelivery is how the agent gets into a space and finds the server: either
// as a download, or from a folder on the one node of local mode.
type AgentDelivery struct {
	ServerURL, ArchiveURL, ArchiveSHA256 string
	// Architectures are those, as Go names them, for which the archive has an AgentFolder.
	Architectures []string
	// CA holds PEM roots for the agent to trust besides those of its image.
	CA string

	// Volume is the read-only host volume of Dir, which holds the agent and Socket.
	Volume, Dir, Socket string
}

// AgentFolder is where an archive keeps the agent for one kind of node.
func AgentFolder(system, architecture string) string { return system + "-" + architecture }

// artifact has the node take its own kind's folder from the archive. An archive for each kind
// would be smaller, but Nomad cannot pick a checksum by node. A tar keeps the program executable.
func (d AgentDelivery) artifact() *api.TaskArtifact {
	artifact := &api.TaskArtifact{
		GetterSource:  new(d.ArchiveURL + "//" + AgentFolder("${attr.kernel.name}", "${attr.cpu.arch}")),
		GetterOptions: map[string]string{"checksum": "sha256:" + d.ArchiveSHA256},
		RelativeDest:  new("local/" + agentUnpacked),
	}
	if d.CA != "" {
		// A job cannot give its node a root to trust. The checksum vouches for the download instead.
		artifact.GetterInsecure = new(true)
	}
	return artifact
}

// Wrapped reports whether the agent starts with its task. If not, call StartAgent.
func (j *Job) Wrapped() bool {
	switch j.task.Driver {
	case "exec", "exec2", "raw_exec":
		return true
	case "docker", "podman":
		// Setting an entrypoint would replace the image's own, which must still run.
		return len(listOf(j.task.Config["entrypoint"])) > 0
	}
	return false
}

func (c *Client) addAgent(job *Job) {
	task := job.task
	program := c.deliverAgent(job.group, task)
	// Nomad replaces the HOME of a task that has a user with that user's on the host.
	if home, set := task.Env["HOME"]; set {
		task.Env[protocol.EnvHome] = home
	}
	task.Identities = append(task.Identities, &api.WorkloadIdentity{
		Name: protocol.Identity, Audience: []string{c.audience()}, File: true, TTL: identityLifetime, ChangeMode: "noop",
	})
	if !job.Wrapped() {
		return
	}
	if entrypoint := listOf(task.Config["entrypoint"]); len(entrypoint) > 0 {
		task.Config["entrypoint"] = append([]any{program, "run", "--"}, entrypoint...)
		return
	}
	args := []any{"run"}
	if command, stated := task.Config["command"]; stated {
		args = append(append(args, "--", command), listOf(task.Config["args"])...)
	}
	task.SetConfig("command", program).SetConfig("args", args)
}

// deliverAgent brings the agent into a task and returns its path there.
func (c *Client) deliverAgent(group *api.TaskGroup, task *api.Task) string {
	delivery := c.config.Agent
	switch {
	case delivery.Volume == "":
		task.Env[protocol.EnvURL] = delivery.ServerURL
		if delivery.CA != "" {
			task.Env[protocol.EnvCA] = delivery.CA
		}
		task.Artifacts = append(task.Artifacts, delivery.artifact())
		task.Constrain(api.NewConstraint("${attr.cpu.arch}", "set_contains_any", strings.Join(delivery.Architectures, ",")))
		return path.Join("${NOMAD_TASK_DIR}", agentUnpacked, AgentProgram)
	case task.Driver == "raw_exec":
		task.Env[protocol.EnvURL] = "unix://" + delivery.Socket
		return path.Join(delivery.Dir, AgentProgram)
	}
	task.Env[protocol.EnvURL] = "unix://" + path.Join(agentMount, path.Base(delivery.Socket))
	mountReadOnly(group, task, delivery.Volume, agentMount)
	return path.Join(agentMount, AgentProgram)
}

// StartAgent starts the agent beside an image's own entrypoint, unless it runs there already.
func (c *Client) StartAgent(ctx context.Context, namespace, allocID, task string) error {
	program := path.Join("/local", agentUnpacked, AgentProgram)
	if c.config.Agent.Volume != "" {
		program = path.Join(agentMount, AgentProgram)
	}
	var stdout, stderr bytes.Buffer
	code, err := call(ctx, callTimeout, namespace, func(options *api.QueryOptions, _ *api.WriteOptions) (int, error) {
		// With no node named, the api module goes through Nomad's server.
		alloc := &api.Allocation{ID: allocID}
		return c.streams.Allocations().Exec(options.Context(), alloc, task, false, []string{program, "start"},
			strings.NewReader(""), &stdout, &stderr, nil, options)
	})
	if err == nil && code != 0 {
		return fmt.Errorf("it exited with code %d: %.500s", code, strings.TrimSpace(stdout.String()+stderr.String()))
	}
	return err
}

// AgentURL is where spaces are told to reach the server. It is empty in local mode, where they use a socket.
func (c *Client) AgentURL() string { return c.config.Agent.ServerURL }

// TryAgentURL asks for the agent's archive as a node would, but from this machine.
func (c *Client) TryAgentURL(ctx context.Context) error {
	roots, err := x509.SystemCertPool()
	if err != nil {
		return err
	}
	roots.AppendCertsFromPEM([]byte(c.config.Agent.CA))
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, c.config.Agent.ArchiveURL, nil)
	if err != nil {
		return err
	}
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	reply, err := (&http.Client{Transport: transport, Timeout: 5 * time.Second}).Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the archive's long URL
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("the answer was %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	return nil
}

func listOf(value any) []any {
	list, _ := value.([]any)
	return list
}
