package nomad

import (
	"regexp"
	"strings"
)

// The keys of a job's meta. Yurt touches no job whose marks are not its own.
const (
	metaInstallation = "yurt_installation"
	metaSpace        = "yurt_space"
	// A failed job restarts only if its spec differs, and the run number makes it differ.
	metaRun   = "yurt_run"
	metaGroup = "yurt_group"
	metaTask  = "yurt_task"
	// Followed by a host volume's name; the value is its path on the node.
	metaVolume = "yurt_volume_"
)

// namePrefix starts the ID of every job and volume of any installation.
const namePrefix = "yurt-"

// JobRef names the job of one space.
type JobRef struct{ SpaceID, Namespace string }

func (c *Client) prefix() string { return namePrefix + c.config.Installation + "-" }

// JobID is the ID of a space's job. It rests on IDs alone, so renames are free.
func (c *Client) JobID(spaceID string) string { return c.prefix() + spaceID }

// SpaceOf returns the ID of the space that a job ID belongs to, if it is this installation's.
func (c *Client) SpaceOf(jobID string) (string, bool) { return strings.CutPrefix(jobID, c.prefix()) }

// VolumeSource is the name under which Nomad holds the volume with this ID.
func (c *Client) VolumeSource(volumeID string) string { return c.prefix() + "vol-" + volumeID }

// IsAnothers reports whether the ID of a job or a volume is that of another installation of Yurt.
func (c *Client) IsAnothers(id string) bool {
	return anyInstallation.MatchString(id) && !strings.HasPrefix(id, c.prefix())
}

var anyInstallation = regexp.MustCompile(`^` + namePrefix + `[a-z2-7]{8}-(vol-)?[a-z2-7]{16}$`)
