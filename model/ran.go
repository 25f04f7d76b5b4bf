package model

import "github.com/yurt-spaces/yurt/client/wire"

// Ran is a version and values with which a space has run.
type Ran struct {
	Version   int
	Variables wire.Values
}

// MarkRan records that the space's current run has started cleanly.
func (s *Space) MarkRan() {
	if s.RanBefore = nil; s.CanRollBack() {
		s.RanBefore = &Ran{s.RanVersion, s.RanVariables}
	}
	s.RanVersion, s.RanVariables = s.Version, s.Variables
}

// MarkCrashed takes back MarkRan if this was the first run since an update, so that the space can roll back.
func (s *Space) MarkCrashed() {
	if s.RanBefore != nil && s.ReadyRun == s.Run {
		s.RanVersion, s.RanVariables, s.RanBefore = s.RanBefore.Version, s.RanBefore.Variables, nil
	}
}
