package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
	"github.com/yurt-spaces/yurt/templates"
)

// Setup is what a run needs besides its job. It is stored as JSON with the launch.
type Setup struct {
	Settings      templates.Settings  `json:"settings"`
	Env           map[string]string   `json:"env"`
	Wrapped       bool                `json:"wrapped"` // the agent starts with its task
	Secrets       []nomad.TaskSecrets `json:"secrets"`
	SharedNetwork bool                `json:"shared_network,omitempty"` // its ports are the node's
	Claimed       bool                `json:"claimed,omitempty"`        // the run began in a warm pool
}

// The limits of a template that sets none.
const (
	defaultStartLimit    = 20 * time.Minute
	defaultStartupLimit  = 30 * time.Minute
	defaultShutdownLimit = time.Minute
)

// StartLimit is how long a run may take to get as far as its start-up script.
func (s Setup) StartLimit() time.Duration { return cmp.Or(s.Settings.StartTimeout, defaultStartLimit) }

// Prepare is the prepare script with its time limit.
func (s Setup) Prepare() protocol.Script { return limited(s.Settings.Prepare, defaultStartupLimit) }

// MustHold reports whether an app counts only while the space itself holds its port. On the node's
// network another space may. One without a command may be another task's, which looks the same.
func (s Setup) MustHold(app templates.App) bool { return s.SharedNetwork && app.Command != "" }

// StartingUp says what an agent does between getting its owner and being ready.
func (s Setup) StartingUp() string {
	if s.Settings.Startup.Text != "" {
		return "Running the start-up script"
	}
	return "Setting up"
}

// Startup is the start-up script with its time limit.
func (s Setup) Startup() protocol.Script { return limited(s.Settings.Startup, defaultStartupLimit) }

// Shutdown is the shutdown script with its time limit.
func (s Setup) Shutdown() protocol.Script { return limited(s.Settings.Shutdown, defaultShutdownLimit) }

func limited(script templates.Script, fallback time.Duration) protocol.Script {
	return protocol.Script{Text: script.Text, Timeout: cmp.Or(script.Timeout, fallback)}
}

// Outline writes the scripts and apps for a comparison by lines.
func (s Setup) Outline() string {
	text := fmt.Sprintf("start-up script:\n%s\nshutdown script:\n%s\n", strings.TrimSpace(s.Startup().Text), strings.TrimSpace(s.Shutdown().Text))
	for _, app := range s.Settings.Apps {
		text += fmt.Sprintf("app %s on port %d: %s\n", app.Name, app.Port, app.Command)
	}
	return text
}

// SetupOf decodes the setup of a stored launch.
func SetupOf(launch *model.Launch) (setup Setup, err error) {
	if err := json.Unmarshal([]byte(launch.Setup), &setup); err != nil {
		return setup, fmt.Errorf("reading the launch of space %s: %w", launch.SpaceID, err)
	}
	return setup, nil
}

// SpecOf decodes the spec of a stored volume, with the size that it is now meant to have.
func SpecOf(volume model.Volume) (spec templates.Volume, err error) {
	if err := json.Unmarshal([]byte(volume.Spec), &spec); err != nil {
		return spec, fmt.Errorf("reading the spec of volume %s: %w", volume.ID, err)
	}
	if spec.CapacityMin = volume.WantedSize; spec.CapacityMax != 0 {
		spec.CapacityMax = max(spec.CapacityMax, spec.CapacityMin)
	}
	return spec, nil
}

// RefOf names a stored volume to Nomad.
func RefOf(volume model.Volume) nomad.VolumeRef {
	return nomad.VolumeRef{Type: volume.Type, Namespace: volume.Namespace, Source: volume.Source, ID: volume.NomadID}
}

// JobOf names a space's job to Nomad.
func JobOf(space *model.Space) nomad.JobRef {
	return nomad.JobRef{SpaceID: space.ID, Namespace: space.Namespace}
}

// Store makes the result the launch of the space's current run, and saves the space.
// Everything that the run may put in Nomad is thus on record before any of it is there.
// No job reaches Nomad but through here, so this is where every start is held to its owner's quota.
func (result *Result) Store(tx *model.Tx, space *model.Space) error {
	job, err := result.Job.Encode()
	if err != nil {
		return err
	}
	for _, task := range result.Setup.Secrets {
		if !slices.Contains(space.SecretPaths, task.Path) {
			space.SecretPaths = append(space.SecretPaths, task.Path)
		}
	}
	space.Prepared = space.Prepared && !result.StartsEmpty()
	if err := tx.SaveSpace(space); err != nil {
		return err
	}
	if err := tx.ReserveOnly(space, result.Job.Cost()); err != nil {
		return err
	}
	if err := result.StoreVolumes(tx, space); err != nil {
		return err
	}
	return tx.SaveLaunch(&model.Launch{SpaceID: space.ID, Run: space.Run, Job: string(job), Setup: Encode(result.Setup)})
}

// StartsEmpty reports whether the space gets a new, empty volume of its own, which its prepare script has yet to see.
func (result *Result) StartsEmpty() bool {
	return slices.ContainsFunc(result.Volumes, func(use Use) bool { return use.Scope == wire.PerSpace && use.Fate == wire.Created })
}

// Encode writes a setup or a spec as it is stored.
func Encode(value any) string {
	encoded, _ := json.Marshal(value) // only plain data is passed here
	return string(encoded)
}
