package audit

import (
	"encoding/csv"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/model"
)

func TestALongLogIsExportedWholeAndPrunedOnTime(t *testing.T) {
	const entries = 2*largestPage + 1
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	db, err := model.Open(ctx, pgtest.Location(t))
	check(err)
	defer db.Close()
	s := &Service{DB: db}
	check(db.Change(ctx, model.System, func(tx *model.Tx) (err error) {
		for i := range entries {
			err = errors.Join(err, tx.Record("thing.create", "="+strconv.Itoa(i), ""))
		}
		return err
	}))
	exported := func() [][]string {
		file, err := s.Export(ctx, model.System, wire.AuditFilter{Action: "thing", Since: "1h"}, wire.CSV)
		check(err)
		var text strings.Builder
		check(file.Write(&text))
		rows, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
		check(err)
		return rows[1:]
	}
	for i, row := range exported() {
		if want := "'=" + strconv.Itoa(entries-1-i); row[7] != want {
			t.Fatalf("row %d: got %v, want the subject %s", i, row, want)
		}
	}
	for _, step := range []struct {
		keep string
		want int
	}{{"off", entries}, {"31 days", entries}, {"29d", 0}} {
		_, err := s.SetRetention(ctx, model.System, wire.Retention{Keep: step.keep})
		check(err)
		check(s.prune(ctx, model.Now().Add(30*day)))
		if got := len(exported()); got != step.want {
			t.Errorf("after 30 days, keeping %s: %d entries, want %d", step.keep, got, step.want)
		}
	}
}
