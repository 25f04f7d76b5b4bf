package model

import "testing"

func TestASearchLooksAtNameOwnerAndTemplate(t *testing.T) {
	db, _, _ := openWithSpace(t)
	for filter, want := range map[SpaceFilter]int{
		{Search: "ap"}: 1, {Search: "use"}: 1, {Search: "go"}: 1, {Search: "go  api user"}: 1,
		{Search: "api rust"}: 0, {Search: "%"}: 0, {Search: "a_i"}: 0,
		{Search: "go", OpenTo: "stranger"}: 0, {Search: "user", OpenTo: "stranger"}: 0,
	} {
		if found, err := db.Read(t.Context()).Spaces(filter); err != nil || len(found) != want {
			t.Errorf("%+v finds %d spaces (%v), want %d", filter, len(found), err, want)
		}
	}
}

func TestAReadThatFailsHalfwayGivesNoRecords(t *testing.T) {
	db, _, _ := openWithSpace(t)
	if found, err := all[Space](db.Read(t.Context()).db.Preload("Owner", "no_such_column = 1")); err == nil || len(found) > 0 {
		t.Errorf("got %d spaces without their owners, and %v", len(found), err)
	}
}
