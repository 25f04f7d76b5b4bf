package wire

// Page is part of a list.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next" doc:"The cursor of the following page; empty on the last."`
}

// List returns items, as an empty list rather than null if there are none.
func List[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
