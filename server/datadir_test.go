package server

import (
	"bytes"
	"encoding/base64"
	"os"
	"sync"
	"testing"

	"github.com/yurt-spaces/yurt/internal/pgtest"
)

func TestOfFirstServersOnlyOneSetsTheKey(t *testing.T) {
	shared := Admin{Database: pgtest.URL(t)}
	dirs, errs := make([]dataDir, 4), make([]error, 4)
	begin := make(chan struct{})
	var servers sync.WaitGroup
	for i := range dirs {
		db := shared.open(t)
		dirs[i] = dataDir(t.TempDir())
		servers.Go(func() { <-begin; _, errs[i] = dirs[i].secretKey(t.Context(), db) })
	}
	close(begin)
	servers.Wait()
	winners := 0
	for i, dir := range dirs {
		if errs[i] == nil {
			winners++
			wantPrivate(t, dir.keyFile())
			continue
		}
		wantRefused(t, errs[i], "key is missing", "copy secret.key", dir.keyFile(), keyVariable)
		if names := namesIn(string(dir)); names != nil {
			t.Errorf("a refused server left %v", names)
		}
	}
	if winners != 1 {
		t.Errorf("%d servers set the key", winners)
	}
}

func TestAServerNeedsTheDatabasesKey(t *testing.T) {
	a := asLeft(t, oldestFixture)
	db, right, wrong := a.open(t), content(t, dataDir(a.DataDir).keyFile()), make([]byte, 32)
	encoded := base64.StdEncoding.EncodeToString
	// The first success stores the fingerprint. Until then, the secrets tell.
	for _, tc := range []struct {
		file           []byte
		variable, want string
	}{
		{want: "key is missing"},
		{file: wrong, want: "another secret key than this server's"},
		{file: right},
		{want: "key is missing"},
		{file: wrong, want: "another secret key than this server's"},
		{file: right[:9], want: "has 9 bytes"},
		{variable: encoded(right)},
		{variable: " " + encoded(right) + "\r\n", file: wrong},
		{variable: encoded(wrong), file: right, want: "another secret key than YURT_SECRET_KEY"},
		{variable: "a password", want: "32 bytes in base64"},
	} {
		dir := dataDir(t.TempDir())
		if t.Setenv(keyVariable, tc.variable); tc.file != nil {
			succeed(t, os.WriteFile(dir.keyFile(), tc.file, 0o600))
		}
		key, err := dir.secretKey(t.Context(), db)
		if tc.want != "" {
			wantRefused(t, err, tc.want)
			continue
		}
		if err != nil || !bytes.Equal(key, right) {
			t.Errorf("%+v: got another key, or %v", tc, err)
		}
		if names := namesIn(string(dir)); tc.file == nil && names != nil {
			t.Errorf("the variable's key was written to %v", names)
		}
		a.exec(t, "DELETE FROM secrets")
	}
}
