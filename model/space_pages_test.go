package model

import (
	"errors"
	"reflect"
	"testing"

	"github.com/yurt-spaces/yurt/client/wire"
)

func TestAPageAlwaysShowsWhatTheDatabaseHolds(t *testing.T) {
	db, _, space := openWithSpace(t)
	pages, volume := NewSpacePages(db), Volume{ID: "v", Scope: wire.Shared, Name: "data"}
	for _, step := range []struct {
		what   string
		change func(*Tx) error
	}{
		{"nothing", func(*Tx) error { return nil }},
		{"its state", func(tx *Tx) error { space.State = wire.Running; return tx.SaveSpace(space) }},
		{"its schedule", func(tx *Tx) error { space.Schedule.Unused = true; return tx.SaveSchedule(space) }},
		{"its template", func(tx *Tx) error { return tx.SaveTemplate(&Template{ID: "t", Name: "rust"}) }},
		{"its owner", func(tx *Tx) error { return tx.SaveUser(&User{ID: "u", Username: "renamed", Role: Member}) }},
		{"its volumes", func(tx *Tx) error {
			return errors.Join(tx.AddVolume(&volume), tx.SetVolumes(space, []Volume{volume}), tx.SaveSpace(space))
		}},
		{"a volume", func(tx *Tx) error { return tx.EditVolume("v", func(v *Volume) error { v.NomadID = "n"; return nil }) }},
		{"its guests", func(tx *Tx) error {
			return errors.Join(tx.AddUser(&User{ID: "g", Username: "guest", Role: Member}),
				tx.SetGuest(Guest{SpaceID: "s", HostID: "u", UserID: new("g"), Level: wire.ToManage}))
		}},
		{"a guest", func(tx *Tx) error { return tx.SaveUser(&User{ID: "g", Username: "visitor", Role: Member}) }},
		{"a guest's leaving", func(tx *Tx) error { return tx.SetGuest(Guest{SpaceID: "s", UserID: new("g")}) }},
	} {
		check(t, db.Change(t.Context(), Observer, step.change))
		for _, filter := range []SpaceFilter{{}, {State: wire.Running}, {Unused: true}, {Template: "go"}, {Owner: "user"}, {OpenTo: "g"}} {
			stored, err := db.Read(t.Context()).Spaces(filter)
			check(t, err)
			page, err := pages.Get(t.Context(), filter)
			check(t, err)
			if len(page) != len(stored) || len(page) == 1 && !reflect.DeepEqual(*page[0], stored[0]) {
				t.Errorf("after a change to %s, %+v gives %+v, want %+v", step.what, filter, page, stored)
			}
		}
	}
}

func TestASpaceIsDecodedOnceAndNotKeptIfItChangedMeanwhile(t *testing.T) {
	db, _, space := openWithSpace(t)
	pages, limit := NewSpacePages(db), 0
	read := func() *Space {
		limit++ // so that no whole page is remembered
		page, err := pages.Get(t.Context(), SpaceFilter{Limit: limit})
		check(t, err)
		return page[0]
	}
	before := read()
	if db.shared == nil && read() != before { // other tests commit to a shared PostgreSQL
		t.Error("a space that had not changed was read again")
	}
	asOf := pages.changes
	space.Schedule.Unused = true
	check(t, db.Change(t.Context(), Observer, func(tx *Tx) error { return tx.SaveSchedule(space) }))
	if pages.keep([]*Space{before, {ID: "another"}}, asOf); pages.records["another"] == nil {
		t.Error("a change to one space kept another from being remembered")
	}
	if !read().Schedule.Unused {
		t.Error("a read that a change overtook was kept")
	}
}
