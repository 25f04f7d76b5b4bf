package model

import "slices"

// Doom wants a space deleted, and settles what that erases: those of its own volumes that
// erase picks. All that the space still has will be erased, so it lets go of the rest here.
// The caller saves the space.
func (tx *Tx) Doom(space *Space, erase func(Volume) bool) error {
	space.Want(WantDeleted)
	return tx.SetVolumes(space, slices.DeleteFunc(space.OwnVolumes(), func(volume Volume) bool { return !erase(volume) }))
}
