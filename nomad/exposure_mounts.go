package nomad

import (
	"fmt"
	"slices"
)

// Mounts reports whether the job mounts a volume that is not the space's own, by the source that its template gives.
func (e Exposure) Mounts(source string) bool {
	return slices.Contains(e.Shared, fmt.Sprintf("volume %q", source))
}
