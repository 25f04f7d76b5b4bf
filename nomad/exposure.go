package nomad

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Exposure is everything in a job that reaches beyond its own space.
type Exposure struct {
	Risks []wire.Risk
	// Shared describes each piece of storage that the job mounts and the space does not own.
	Shared []string
	// Exclusive names those of its volumes that no other job can have meanwhile.
	Exclusive []string
}

// A driver that is not listed is taken to isolate nothing.
var (
	containerDrivers = []string{"docker", "podman", "containerd-driver", "qemu"}
	// These use the host's network unless their group has one of its own.
	chrootDrivers = []string{"exec", "exec2", "java"}
)

// Exposure inspects the job as its template rendered it, so call it before Amend.
func (j *Job) Exposure() Exposure {
	var exposure Exposure
	for group, task := range j.tasks() {
		inspection := inspection{&exposure, task, runTimeValues(j.spec, group, task)}
		inspection.isolation(group)
		inspection.privileges()
		inspection.driverMounts()
	}
	for _, group := range j.spec.TaskGroups {
		for _, name := range slices.Sorted(maps.Keys(group.Volumes)) {
			request := group.Volumes[name]
			if spec := j.specOf(request); spec == nil {
				exposure.sharedVolume(request, request.Source)
			} else if spec.External {
				exposure.sharedVolume(request, spec.Aliases[0])
			}
		}
	}
	for _, spec := range j.volumes {
		if origin := spec.SnapshotID + spec.CloneID; origin != "" {
			exposure.share(fmt.Sprintf("a copy of %q", origin), true)
		}
	}
	return exposure
}

// share lists writing apart from reading, so that whoever may do the first may do the second.
func (e *Exposure) share(what string, readOnly bool) {
	if e.Shared = append(e.Shared, what); !readOnly {
		e.Shared = append(e.Shared, what+" for writing")
	}
}

func (e *Exposure) sharedVolume(request *api.VolumeRequest, source string) {
	e.share(fmt.Sprintf("volume %q", source), request.ReadOnly)
	if excludesOthers(request) {
		e.Exclusive = append(e.Exclusive, source)
	}
	if request.Type != CSIVolume && !request.ReadOnly {
		e.Risks = append(e.Risks, wire.Risk{Kind: wire.HostPath, Detail: fmt.Sprintf("it writes to the shared host volume %q", source)})
	}
}

// excludesOthers goes by what Nomad enforces: many jobs may have a host volume as "single-node-writer", but not a CSI volume.
func excludesOthers(request *api.VolumeRequest) bool {
	if request.Type != CSIVolume {
		return request.AccessMode == string(api.HostVolumeAccessModeSingleNodeSingleWriter)
	}
	return strings.HasPrefix(request.AccessMode, "single-node-") ||
		request.AccessMode == string(api.CSIVolumeAccessModeMultiNodeSingleWriter) && !request.ReadOnly
}

// runTimeValues expands the references that the node will fill in from the job itself.
func runTimeValues(job *api.Job, group *api.TaskGroup, task *api.Task) *strings.Replacer {
	values := map[string]string{}
	for name, value := range overlay(overlay(job.Meta, group.Meta), task.Meta) {
		values["NOMAD_META_"+name], values["NOMAD_META_"+strings.ToUpper(name)] = value, value
	}
	var pairs []string
	for name, value := range overlay(values, task.Env) {
		pairs = append(pairs, "${"+name+"}", value)
	}
	return strings.NewReplacer(pairs...)
}

type inspection struct {
	*Exposure
	task    *api.Task
	runTime *strings.Replacer
}

// expand follows a reference to the environment, and from there to meta.
func (i inspection) expand(value any) string {
	return i.runTime.Replace(i.runTime.Replace(fmt.Sprint(value)))
}

func (i inspection) risk(kind wire.RiskKind, format string, args ...any) {
	i.Risks = append(i.Risks, wire.Risk{Kind: kind, Detail: fmt.Sprintf("task %q ", i.task.Name) + fmt.Sprintf(format, args...)})
}

// setting returns a driver option as text, or nothing if it is off.
func (i inspection) setting(name string) string {
	text := fmt.Sprint(i.task.Config[name])
	if slices.Contains([]string{"<nil>", "false", "[]", "map[]"}, text) {
		return ""
	}
	return text
}

// sharesNamespace also holds for a run-time reference, which could turn out to be anything.
func sharesNamespace(mode string) bool {
	return mode == "host" || strings.HasPrefix(mode, "container:") || strings.HasPrefix(mode, "ns:") || strings.Contains(mode, "${")
}

func (i inspection) isolation(group *api.TaskGroup) {
	ownNetwork := slices.ContainsFunc(group.Networks, func(network *api.NetworkResource) bool {
		return network.Mode == "bridge" || network.Mode == "none" || strings.HasPrefix(network.Mode, "cni/")
	})
	chrooted := slices.Contains(chrootDrivers, i.task.Driver)
	switch {
	case !chrooted && !slices.Contains(containerDrivers, i.task.Driver):
		i.risk(wire.NoIsolation, "runs under %s, which does not isolate it from its node", i.task.Driver)
	case chrooted && !ownNetwork, sharesNamespace(i.setting("network_mode")), i.setting("host_network") != "":
		i.risk(wire.HostNetwork, "shares its node's network")
	}
}

func (i inspection) privileges() {
	for _, name := range []string{"privileged", "cap_add", "devices", "security_opt", "unveil"} {
		if i.setting(name) != "" {
			i.risk(wire.Privileged, "sets %s", name)
		}
	}
	for _, name := range []string{"pid_mode", "ipc_mode", "uts_mode", "userns_mode", "cgroupns"} {
		if mode := i.setting(name); sharesNamespace(mode) {
			i.risk(wire.Privileged, "sets %s to %q", name, mode)
		}
	}
	if i.task.CSIPluginConfig != nil {
		i.risk(wire.Privileged, "is a storage plugin")
	}
}

// driverMounts covers what a container mounts past Nomad's volumes.
func (i inspection) driverMounts() {
	for _, entry := range listOf(i.task.Config["volumes"]) {
		parts := strings.Split(i.expand(entry), ":")
		readOnly := len(parts) > 2 && slices.Contains(strings.Split(parts[2], ","), "ro")
		if i.setting("volume_driver") != "" {
			i.share(fmt.Sprintf("container volume %q", parts[0]), readOnly)
		}
		i.hostPath(parts[0], readOnly)
	}
	for _, entry := range slices.Concat(listOf(i.task.Config["mount"]), listOf(i.task.Config["mounts"])) {
		mount, _ := entry.(map[string]any)
		source, readOnly := i.expand(mount["source"]), mount["readonly"] == true
		switch mount["type"] {
		case "tmpfs":
		case "volume", nil:
			// A volume's driver options can bind any path, so they are part of what is shared.
			i.share(strings.TrimSuffix(fmt.Sprintf("container volume %q %s", source, i.expand(mount["volume_options"])), " <nil>"), readOnly)
		default:
			i.hostPath(source, readOnly)
		}
	}
}

var mayHoldSockets = regexp.MustCompile(`\.sock$|^/$|^/var$|^(/var)?/run(/|$)|^/(proc|dev)(/|$)`)

func (i inspection) hostPath(source string, readOnly bool) {
	if !path.IsAbs(source) && !strings.Contains(source, "..") && !strings.Contains(source, "${") {
		return // within the task's own folder
	}
	i.share(fmt.Sprintf("host path %q", source), readOnly)
	// A socket takes commands however it is mounted, and a run-time reference could lead to one.
	if !readOnly || mayHoldSockets.MatchString(path.Clean(source)) || strings.Contains(source, "${") {
		i.risk(wire.HostPath, "has the use of %s on its node", source)
	}
}

// SharesNetwork reports whether the task where people work is on its node's network.
func (j *Job) SharesNetwork() bool {
	var e Exposure
	inspection{Exposure: &e, task: j.task}.isolation(j.group)
	return slices.ContainsFunc(e.Risks, func(risk wire.Risk) bool { return risk.Kind == wire.HostNetwork || risk.Kind == wire.NoIsolation })
}

// Mounts reports whether the job mounts a volume that is not the space's own, by the source that its template gives.
func (e Exposure) Mounts(source string) bool {
	return slices.Contains(e.Shared, fmt.Sprintf("volume %q", source))
}
