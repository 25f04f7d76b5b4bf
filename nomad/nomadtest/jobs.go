package nomadtest

import (
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/internal/await"
)

// Submit registers a job written in HCL, given its variables as the text of a variables file.
func Submit(t testing.TB, client *api.Client, hcl, variables string) *api.Job {
	t.Helper()
	job, err := client.Jobs().ParseHCLOpts(&api.JobsParseRequest{JobHCL: hcl, Variables: variables, Canonicalize: true})
	check(t, err)
	_, _, err = client.Jobs().Register(job, nil)
	check(t, err)
	return job
}

// AwaitAllocation waits until the newest allocation of a job has a client status,
// and fails the test as soon as that allocation fails.
func AwaitAllocation(t testing.TB, client *api.Client, jobID, status string) *api.Allocation {
	t.Helper()
	var newest *api.AllocationListStub
	await.Until(t, "job "+jobID+" is "+status, func() error {
		allocs, _, err := client.Jobs().Allocations(jobID, false, nil)
		if err != nil || len(allocs) == 0 {
			return fmt.Errorf("no allocation (%w)", err)
		}
		newest = allocs[0] // the client sorts them
		if newest.ClientStatus != status && newest.ClientStatus != api.AllocClientStatusFailed {
			return fmt.Errorf("it is %s", newest.ClientStatus)
		}
		return nil
	})
	alloc, _, err := client.Allocations().Info(newest.ID, nil)
	check(t, err)
	if newest.ClientStatus != status {
		for task, state := range alloc.TaskStates {
			for _, event := range state.Events {
				t.Logf("%s: %s: %s", task, event.Type, event.DisplayMessage)
			}
			t.Log(readFile(client, alloc, "alloc/logs/"+task+".stderr.0"))
		}
		t.Fatalf("job %s failed", jobID)
	}
	return alloc
}

// Run runs a shell script in a task, and returns its output and exit code. They travel in
// files, because under Docker Nomad's exec API may return before it has passed them on.
func Run(t testing.TB, client *api.Client, alloc *api.Allocation, task, script string) (output, code string) {
	t.Helper()
	name := "tmp/" + rand.Text()
	wrapped := fmt.Sprintf(`f="$NOMAD_ALLOC_DIR/%s"; (%s) >"$f" 2>&1; echo $? >"$f.new"; mv "$f.new" "$f.code"`, name, script)
	_, err := client.Allocations().Exec(t.Context(), alloc, task, false, []string{"/bin/sh", "-c", wrapped},
		strings.NewReader(""), io.Discard, io.Discard, nil, nil)
	check(t, err)
	await.Until(t, "the script has ended", func() (err error) {
		code, err = readFile(client, alloc, "alloc/"+name+".code")
		return err
	})
	output, err = readFile(client, alloc, "alloc/"+name)
	check(t, err)
	return output, code
}

func readFile(client *api.Client, alloc *api.Allocation, path string) (string, error) {
	// For a file that is missing, Cat can give its error as the content.
	if _, _, err := client.AllocFS().Stat(alloc, path, nil); err != nil {
		return "", err
	}
	file, err := client.AllocFS().Cat(alloc, path, nil)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	return strings.TrimSpace(string(text)), err
}

// HomeVolume returns the spec of a small CSI volume for one writer.
func HomeVolume(id, pluginID string) *api.CSIVolume {
	return &api.CSIVolume{
		ID: id, Name: id, PluginID: pluginID, RequestedCapacityMin: 1 << 20,
		RequestedCapabilities: []*api.CSIVolumeCapability{{
			AccessMode: api.CSIVolumeAccessModeSingleNodeWriter, AttachmentMode: api.CSIVolumeAttachmentModeFilesystem,
		}},
	}
}
