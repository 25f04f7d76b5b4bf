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
		inspection := inspection{&exposure, task}
		inspection.isolation(group)
		inspection.privileges()
		inspection.driverMounts()
	}
	for _, group := range j.spec.TaskGroups {
		for _, name := range slices.Sorted(maps.Keys(group.Volumes)) {
			request := group.Volumes[name]
			if spec := j.specOf(request); spec == nil || spec.External {
				exposure.addShared(request)
			}
		}
	}
	return exposure
}

func (e *Exposure) addShared(request *api.VolumeRequest) {
	e.Shared = append(e.Shared, fmt.Sprintf("volume %q", request.Source))
	if request.Type != CSIVolume && !request.ReadOnly {
		e.Risks = append(e.Risks, wire.Risk{Kind: wire.HostPath, Detail: fmt.Sprintf("it writes to the shared host volume %q", request.Source)})
	}
}

type inspection struct {
	*Exposure
	task *api.Task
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
		parts := strings.Split(fmt.Sprint(entry), ":")
		readOnly := len(parts) > 2 && slices.Contains(strings.Split(parts[2], ","), "ro")
		if i.setting("volume_driver") != "" {
			i.Shared = append(i.Shared, fmt.Sprintf("container volume %q", parts[0]))
		}
		i.hostPath(parts[0], readOnly)
	}
	for _, entry := range slices.Concat(listOf(i.task.Config["mount"]), listOf(i.task.Config["mounts"])) {
		mount, _ := entry.(map[string]any)
		source, _ := mount["source"].(string)
		switch mount["type"] {
		case "tmpfs":
		case "volume", nil:
			// A volume's driver options can bind any path, so they are part of what is shared.
			i.Shared = append(i.Shared, strings.TrimSuffix(fmt.Sprintf("container volume %q %v", source, mount["volume_options"]), " <nil>"))
		default:
			i.hostPath(source, mount["readonly"] == true)
		}
	}
}

var mayHoldSockets = regexp.MustCompile(`\.sock$|^/$|^/var$|^(/var)?/run(/|$)|^/(proc|dev)(/|$)`)

func (i inspection) hostPath(source string, readOnly bool) {
	if !path.IsAbs(source) && !strings.Contains(source, "..") && !strings.Contains(source, "${") {
		return // within the task's own folder
	}
	i.Shared = append(i.Shared, fmt.Sprintf("host path %q", source))
	// A socket takes commands however it is mounted.
	if !readOnly || mayHoldSockets.MatchString(path.Clean(source)) {
		i.risk(wire.HostPath, "can write to %s on its node", source)
	}
}
