package nomad

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
)

// Findings is what a check found. Faults would stop the job on any cluster;
// warnings are what only this one lacks, and what breaks with a second space.
type Findings struct{ Faults, Warnings []Fault }

func (f *Findings) warn(path []string, hint, format string, args ...any) {
	f.Warnings = append(f.Warnings, Fault{Path: path, Hint: hint, Message: fmt.Sprintf(format, args...)})
}

// Check has Nomad validate and plan an amended job, and changes nothing. A name
// that holds one of perSpace differs from space to space.
func (c *Client) Check(ctx context.Context, job *Job, perSpace []string) (Findings, error) {
	var findings Findings
	job.checkSecondSpace(&findings, perSpace)
	if err := c.checkPlugins(ctx, job, &findings); err != nil {
		return findings, err
	}

	// The steps below take out what the cluster lacks, so they work on a copy.
	var trial api.Job
	encoded, err := job.Encode()
	if err == nil {
		err = json.Unmarshal(encoded, &trial)
	}
	if err == nil {
		err = c.validate(ctx, &trial, &findings)
	}
	if err == nil && len(findings.Faults) == 0 {
		err = c.plan(ctx, &trial, &findings)
	}
	return findings, err
}

func (j *Job) checkSecondSpace(findings *Findings, perSpace []string) {
	for _, group := range j.spec.TaskGroups {
		for _, network := range group.Networks {
			for _, port := range network.ReservedPorts {
				findings.warn([]string{"group", *group.Name, "network", "port", port.Label, "static"},
					"Leave out static. People reach a space's ports through Yurt.",
					"port %q is static (%d), so each node can run only one of these spaces", port.Label, port.Value)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(group.Volumes)) {
			request := group.Volumes[name]
			differs := slices.ContainsFunc(perSpace, func(part string) bool { return strings.Contains(request.Source, part) })
			if differs || request.ReadOnly || strings.HasPrefix(request.Source, namePrefix) || strings.HasPrefix(request.AccessMode, "multi-node-multi") {
				continue
			}
			findings.warn(volumePath(group, name, "source"), "Add a volume spec of that name, and each space gets its own.",
				"every space would write to the one volume %q, which is meant for a single writer", request.Source)
		}
	}
}

func (c *Client) checkPlugins(ctx context.Context, job *Job, findings *Findings) error {
	for _, spec := range job.volumes {
		if spec.Type != CSIVolume || spec.External {
			continue
		}
		trouble, err := c.pluginTrouble(ctx, spec.PluginID)
		if IsRefusal(err) {
			trouble = fmt.Sprintf("storage plugin %q cannot be read: %v", spec.PluginID, err)
		} else if err != nil {
			return err
		}
		if trouble != "" {
			findings.warn(nil, "Spaces wait until it is healthy.", "volume %q: %s", spec.Name, trouble)
		}
	}
	return nil
}

// A lack is something that Nomad calls invalid only because this cluster is without it.
type lack struct {
	complaint *regexp.Regexp
	path      []string
	remove    func(*api.Job)
}

var lacks = []lack{
	{regexp.MustCompile(`nonexistent node pool "[^"]*"`), []string{"node_pool"}, func(job *api.Job) { job.NodePool = nil }},
	{regexp.MustCompile(`nonexistent namespace "[^"]*"`), []string{"namespace"}, func(job *api.Job) { job.Namespace = nil }},
	{regexp.MustCompile(`Vault[^\n]*(not enabled|[Ee]nterprise|identity)[^\n]*|[^\n*]*non-default Vault[^\n]*`), nil, func(job *api.Job) {
		for _, task := range (&Job{spec: job}).tasks() {
			task.Vault = nil
		}
	}},
}

// validate takes out each lack in turn, since one can hide the faults behind it.
func (c *Client) validate(ctx context.Context, job *api.Job, findings *Findings) error {
	remaining := slices.Clone(lacks)
	for {
		complaint, err := call(ctx, callTimeout, valueOf(job.Namespace), func(_ *api.QueryOptions, options *api.WriteOptions) (string, error) {
			reply, _, err := c.calls.Jobs().Validate(job, options)
			return reply.Error, err
		})
		if refusal := complaintOf(err); refusal != "" {
			complaint = refusal
		} else if err != nil {
			return err
		}
		at := slices.IndexFunc(remaining, func(lack lack) bool { return lack.complaint.MatchString(complaint) })
		if at < 0 {
			findings.Faults = append(findings.Faults, splitComplaint(complaint)...)
			return nil
		}
		found := remaining[at]
		findings.warn(found.path, "", "this cluster cannot run the job yet: %s", strings.TrimSpace(found.complaint.FindString(complaint)))
		found.remove(job)
		remaining = slices.Delete(remaining, at, at+1)
	}
}

var (
	groupHeading = regexp.MustCompile(`^Task group (.+?) validation failed`)
	taskHeading  = regexp.MustCompile(`^Task (.+?) validation failed`)
	errorCount   = regexp.MustCompile(`:? ?\d+ errors? occurred:$`)
)

// splitComplaint turns Nomad's nested list of errors into one fault for each of its leaves.
func splitComplaint(complaint string) []Fault {
	var faults []Fault
	var group, task []string
	about := ""
	for line := range strings.Lines(complaint) {
		line = strings.TrimPrefix(strings.TrimSpace(line), "* ")
		switch {
		case line == "":
		case groupHeading.MatchString(line) && errorCount.MatchString(line):
			group, task, about = []string{"group", groupHeading.FindStringSubmatch(line)[1]}, nil, ""
		case taskHeading.MatchString(line) && errorCount.MatchString(line) && !strings.HasPrefix(line, "Task group"):
			task, about = []string{"task", taskHeading.FindStringSubmatch(line)[1]}, ""
		case errorCount.MatchString(line):
			if about = errorCount.ReplaceAllString(line, ""); about != "" {
				about += ": "
			}
		default:
			fault := Fault{Path: slices.Concat(group, task), Message: "Nomad refuses the job: " + about + line}
			if strings.Contains(line, "[[") {
				fault.Hint = "[[ ]] is a placeholder of Levant or nomad-pack. Write a variable, or import that tool's rendered output."
			}
			faults = append(faults, fault)
		}
	}
	return faults
}

func (c *Client) plan(ctx context.Context, job *api.Job, findings *Findings) error {
	// The space's own volumes do not exist yet, and their absence would hide every other cause.
	for group, task := range (&Job{spec: job}).tasks() {
		maps.DeleteFunc(group.Volumes, func(_ string, request *api.VolumeRequest) bool { return strings.HasPrefix(request.Source, namePrefix) })
		task.VolumeMounts = nil
	}
	plan, err := c.dryRun(ctx, valueOf(job.Namespace), job)
	if IsRefusal(err) {
		findings.warn(nil, "", "this cluster would not take the job: %v", err)
		return nil
	}
	if err != nil {
		return err
	}
	for _, group := range slices.Sorted(maps.Keys(plan.FailedTGAllocs)) {
		findings.warn([]string{"group", group}, "Spaces wait until a node fits.",
			"this cluster cannot place group %q now: %s", group, explainPlacement(plan.FailedTGAllocs[group]))
	}
	return nil
}
