package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
)

func TestFilesThroughTheAPI(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	me := s.NewUser(t, "admin")
	space, home := bareSpace(t, me)
	me.Sh(t, space, `mkdir -p d/sub; echo deep > 'd/sub/..\up'; ln -s /etc d/link; mkfifo d/pipe`)
	at := func(name string) string {
		return s.URL + "/api/v1/spaces/" + space + "/files/content?path=" + url.QueryEscape(name)
	}
	bearer := []string{"Authorization", "Bearer " + me.Token}
	if binary := must(me.Exec(t.Context(), space, wire.Exec{Command: []string{"sh", "-c", `printf 'a\377'; echo é >&2`}}))(t); string(binary.StdoutBase64) != "a\xff" || binary.StderrBase64 != nil {
		t.Errorf("only output that is not text should come as bytes too; got %+v", binary)
	}
	const page = `d/é "<b>".html`
	large := strings.Repeat("<script>0</script>", 1<<20)

	wantStatus(t, 204, "PUT", at(page), strings.NewReader("first"), bearer...)
	wantStatus(t, 409, "PUT", at(page), strings.NewReader("second"), bearer...)
	wantStatus(t, 404, "PUT", at("missing/file"), strings.NewReader("second"), bearer...)
	check(t, os.Chmod(filepath.Join(home, page), 0o700))
	wantStatus(t, 204, "PUT", at(page)+"&replace=true", strings.NewReader(large), bearer...)
	if mode := must(os.Stat(filepath.Join(home, page)))(t).Mode(); mode != 0o700 {
		t.Errorf("the replaced file has mode %v", mode)
	}

	t.Log("a broken upload leaves nothing, and harms nothing")
	partials := func(want int) {
		await.Until(t, "the partial files", func() error {
			if found, _ := filepath.Glob(home + "/d/.yurt-partial-*"); len(found) != want {
				return fmt.Errorf("they are %v, want %d", found, want)
			}
			return nil
		})
	}
	body, sender := io.Pipe()
	request := must(http.NewRequest(http.MethodPut, at(page)+"&replace=true", body))(t)
	request.Header = headerOf(bearer...)
	go appClient.Do(request) //nolint:errcheck // it is meant to fail
	must(io.WriteString(sender, large[:1<<16]))(t)
	partials(1)
	sender.CloseWithError(io.ErrClosedPipe)
	partials(0)

	reply := wantGet(t, 200, at(page), bearer...)
	wantText(t, fmt.Sprint(reply.Header), "attachment; filename*=", "application/octet-stream", "sandbox", "nosniff")
	if got := reply.Text(t); got != large {
		t.Errorf("the download has %d bytes, want the %d uploaded", len(got), len(large))
	}
	wantGet(t, 422, at("d/pipe"), bearer...)

	zipped := must(io.ReadAll(must(me.Download(t.Context(), space, "d"))(t)))(t)
	archive := must(zip.NewReader(bytes.NewReader(zipped), int64(len(zipped))))(t)
	if deep := must(fs.ReadFile(archive, "d/sub/.._up"))(t); string(deep) != "deep\n" || len(archive.File) != 5 {
		t.Errorf("the archive has %d entries, and %q in the deep file", len(archive.File), deep)
	}
	wantText(t, string(must(fs.ReadFile(archive, "d-left-out.txt"))(t)), `"d/pipe"`)

	me.Sh(t, space, "mkdir many && cd many && : > empty && head -c 70000 /dev/zero > large && for i in $(seq 70); do echo $i > $i; done")
	zipped = must(io.ReadAll(must(me.Download(t.Context(), space, "many"))(t)))(t)
	archive = must(zip.NewReader(bytes.NewReader(zipped), int64(len(zipped))))(t)
	wanted := map[string]string{"empty": "", "large": string(make([]byte, 70000))}
	for i := 1; i <= 70; i++ {
		wanted[fmt.Sprint(i)] = fmt.Sprintln(i)
	}
	for name, want := range wanted {
		if got := must(fs.ReadFile(archive, "many/"+name))(t); string(got) != want {
			t.Errorf("in the archive, %s holds %.20q, want %.20q", name, got, want)
		}
	}

	folder := must(me.Folder(t.Context(), space, "d"))(t)
	if first := folder.Entries[0]; folder.Path != home+"/d" || len(folder.Entries) != 4 || first.Name != "sub" || first.Kind != wire.FolderEntry {
		t.Errorf("the folder is %+v", folder)
	}
	_, err := s.Admin.Folder(t.Context(), space+"@"+me.Name, "")
	wantRefusal(t, err, 403)
}
