package render

import "github.com/yurt-spaces/yurt/client/wire"

// Cost is what the result would add to its owner's use, as a new space that runs.
func (result *Result) Cost() wire.Amounts {
	cost := result.Job.Cost()
	cost.Spaces = 1
	for _, use := range result.Volumes {
		if use.Scope != wire.Shared {
			cost.Storage += max(use.Storage()-use.counted, 0)
		}
	}
	return cost
}
