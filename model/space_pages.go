package model

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	rememberedPages, rememberedSpaces = 256, 20_000
	// Another process announces nothing on SQLite. Its change to a space's own row shows with
	// the page; one to the space's owner, template or volumes, after this long at most.
	recordLifetime = 30 * time.Second
)

// PartsOfSpaces are the subjects whose changes can alter what is read with a space.
var PartsOfSpaces = []Subject{SpaceChanged, VolumeChanged, TemplateChanged, AccessChanged, ProfileChanged}

// SpacePages is Queries.Spaces for lists that are read often. The database always says which spaces
// are on a page. Decoding them costs twenty times as much, so each is kept until it changes.
// Callers share what it returns, and must not change that.
type SpacePages struct {
	db    *DB
	pages *Memo[SpaceFilter, []*Space]

	mu       sync.Mutex
	records  map[string]*Space // nil until one is kept
	snapshot string
	changes  uint64
	recent   [256]Changed // the last changes, by their number
}

// NewSpacePages returns an empty memory. Call it before the database's first change.
func NewSpacePages(db *DB) *SpacePages {
	p := &SpacePages{db: db, pages: NewMemo[SpaceFilter, []*Space](db, rememberedPages, PartsOfSpaces...)}
	db.forgetOnChange(p.forget) // before the pages, which are made of the records
	return p
}

// Get lists the spaces that match a filter.
func (p *SpacePages) Get(ctx context.Context, filter SpaceFilter) ([]*Space, error) {
	return p.pages.Get(ctx, filter, func() ([]*Space, error) {
		snapshot, err := p.db.snapshot(ctx)
		if err != nil {
			return nil, err
		}
		return p.read(p.db.Read(ctx), filter, snapshot)
	})
}

func (p *SpacePages) read(q Queries, filter SpaceFilter, snapshot string) ([]*Space, error) {
	listed, err := q.revisions(filter)
	if err != nil {
		return nil, err
	}
	page, missing, asOf := p.recall(listed, snapshot)
	if len(missing) == 0 {
		return page, nil
	}
	found, err := all[*Space](q.manySpaces().Where("spaces.id IN ?", slices.Collect(maps.Keys(missing))))
	if err != nil {
		return nil, err
	}
	p.keep(found, asOf)
	for _, space := range found {
		if at := missing[space.ID]; listed[at].number == space.Revision {
			page[at] = space
		}
	}
	if slices.Contains(page, nil) { // one has changed since it was listed, and may no longer belong
		return all[*Space](q.matching(q.manySpaces(), filter))
	}
	return page, nil
}

type revision struct {
	spaceID string
	number  int64
}

func (q Queries) revisions(filter SpaceFilter) ([]revision, error) {
	rows, err := q.matching(q.db.Table("spaces").Select("spaces.id, spaces.revision"), filter).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	listed := make([]revision, 0, filter.Limit)
	for next := new(revision); rows.Next(); listed = append(listed, *next) {
		if err := rows.Scan(&next.spaceID, &next.number); err != nil {
			return nil, err
		}
	}
	return listed, rows.Err()
}

// recall fills a page as far as it can, and gives the place of each space that is missing.
func (p *SpacePages) recall(listed []revision, snapshot string) (page []*Space, missing map[string]int, asOf uint64) {
	page, missing = make([]*Space, len(listed)), map[string]int{}
	p.mu.Lock()
	defer p.mu.Unlock()
	if snapshot != p.snapshot { // another server's notification may be on its way
		p.snapshot = snapshot
		p.drop(Changed{Subject: AccessChanged})
	}
	for i, wanted := range listed {
		if space := p.records[wanted.spaceID]; space != nil && space.Revision == wanted.number {
			page[i] = space
		} else {
			missing[wanted.spaceID] = i
		}
	}
	return page, missing, p.changes
}

// keep drops what a change may have overtaken while it was read.
func (p *SpacePages) keep(spaces []*Space, asOf uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.changes-asOf > uint64(len(p.recent)) || len(p.records) >= rememberedSpaces {
		return
	}
	if p.records == nil {
		p.records = map[string]*Space{}
		time.AfterFunc(recordLifetime, p.expire)
	}
	for _, space := range spaces {
		if !p.overtaken(space, asOf) {
			// GORM leaves room for ten in each.
			space.Volumes, space.Guests = slices.Clone(space.Volumes), slices.Clone(space.Guests)
			p.records[space.ID] = space
		}
	}
}

func (p *SpacePages) overtaken(space *Space, asOf uint64) bool {
	for n := asOf; n < p.changes; n++ {
		if space.alteredBy(p.recent[n%uint64(len(p.recent))]) {
			return true
		}
	}
	return false
}

func (p *SpacePages) expire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.records = nil
}

func (p *SpacePages) forget(changed Changed) {
	if !slices.Contains(PartsOfSpaces, changed.Subject) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drop(changed)
}

func (p *SpacePages) drop(changed Changed) {
	p.recent[p.changes%uint64(len(p.recent))] = changed
	if p.changes++; changed.Subject == SpaceChanged {
		delete(p.records, changed.ID)
		return
	}
	maps.DeleteFunc(p.records, func(_ string, space *Space) bool { return space.alteredBy(changed) })
}

// alteredBy reports whether a change names the space or anything that is read with it. One that names nothing may be about any.
func (s *Space) alteredBy(changed Changed) bool {
	id := changed.ID
	return id == "" || s.ID == id || s.TemplateID == id || s.OwnedBy(id) ||
		slices.ContainsFunc(s.Volumes, func(volume Volume) bool { return volume.ID == id }) ||
		slices.ContainsFunc(s.Guests, func(guest Guest) bool { return guest.UserID != nil && *guest.UserID == id })
}
