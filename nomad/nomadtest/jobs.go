package nomadtest

import (
	"fmt"
	"io"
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
			t.Log(standardError(client, alloc, task))
		}
		t.Fatalf("job %s failed", jobID)
	}
	return alloc
}

func standardError(client *api.Client, alloc *api.Allocation, task string) string {
	file, err := client.AllocFS().Cat(alloc, "alloc/logs/"+task+".stderr.0", nil)
	if err != nil {
		return err.Error()
	}
	defer file.Close()
	text, _ := io.ReadAll(file)
	return string(text)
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
