package e2e

import (
	"crypto/ed25519"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/model"
)

// standIn plays a cluster that runs more jobs than one machine could, and signs their
// identities. A real Nomad with no node answers everything else.
type standIn struct {
	URL     string
	key     jose.JSONWebKey
	running atomic.Pointer[runningJobs]
}

type runningJobs struct {
	prefix string  // of their IDs
	job    api.Job // what they all look like
	spaces map[string]*model.Space
	list   []byte
}

func startStandIn(b *testing.B, nomadAddress string) *standIn {
	_, key, err := ed25519.GenerateKey(nil)
	check(b, err)
	s := &standIn{key: jose.JSONWebKey{Key: key, KeyID: "stand-in", Algorithm: string(jose.EdDSA)}}
	s.running.Store(&runningJobs{})
	nomad := httputil.NewSingleHostReverseProxy(must(url.Parse(nomadAddress))(b))
	nomad.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := s.answer(r)
		if reply == nil {
			nomad.ServeHTTP(w, r)
			return
		}
		w.Header().Set("X-Nomad-Index", "1")
		w.Header().Set("X-Nomad-LastContact", "0")
		_, _ = w.Write(reply)
	}))
	b.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *standIn) answer(r *http.Request) []byte {
	jobs := s.running.Load()
	jobID, part, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v1/job/"), "/")
	var reply any
	switch space := jobs.spaces[jobID]; {
	case r.URL.Path == "/.well-known/jwks.json":
		reply = jose.JSONWebKeySet{Keys: []jose.JSONWebKey{s.key.Public()}}
	case r.URL.Path == "/v1/jobs" && r.URL.Query().Get("prefix") == jobs.prefix:
		return jobs.list
	case space != nil && part == "":
		job := jobs.job
		job.ID, job.Meta = &jobID, maps.Clone(job.Meta)
		job.Meta["yurt_space"], job.Meta["yurt_run"] = space.ID, "1"
		reply = job
	case space != nil && part == "allocations":
		reply = []api.AllocationListStub{{
			ID: space.AllocID, NodeName: space.Node, NodeID: space.NodeID, TaskGroup: "g", DesiredStatus: "run", ClientStatus: "running",
			TaskStates: map[string]*api.TaskState{"dev": {State: "running"}},
		}}
	default:
		return nil
	}
	encoded, _ := json.Marshal(reply) // plain data
	return encoded
}

// run shows a job for each of a population's spaces, and returns their identities.
func (s *standIn) run(b *testing.B, p *population) (identities []string) {
	jobs := &runningJobs{spaces: map[string]*model.Space{}}
	check(b, json.Unmarshal([]byte(p.launch.Job), &jobs.job))
	jobs.job.Canonicalize()
	jobs.job.Status, jobs.job.NodePool, jobs.prefix = new("running"), new("default"), strings.TrimSuffix(*jobs.job.ID, p.launch.SpaceID)
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: s.key}, nil))(b)
	var list []api.JobListStub
	for _, space := range p.spaces {
		id := jobs.prefix + space.ID
		jobs.spaces[id] = space
		list = append(list, api.JobListStub{
			ID: id, Name: id, Namespace: space.Namespace, Datacenters: jobs.job.Datacenters, Type: "service", Status: "running", ModifyIndex: 1,
			JobSummary: &api.JobSummary{
				JobID: id, Namespace: space.Namespace, Summary: map[string]api.TaskGroupSummary{"g": {Running: 1}}, Children: &api.JobChildrenSummary{},
			},
		})
		identities = append(identities, must(jwt.Signed(signer).Claims(map[string]any{
			"aud": strings.TrimSuffix(jobs.prefix, "-"), "exp": time.Now().Add(time.Hour).Unix(),
			"nomad_namespace": space.Namespace, "nomad_job_id": id, "nomad_allocation_id": space.AllocID,
		}).Serialize())(b))
	}
	jobs.list = must(json.Marshal(list))(b)
	s.running.Store(jobs)
	return identities
}
