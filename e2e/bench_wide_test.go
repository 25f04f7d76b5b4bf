package e2e

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
)

// A feature is one job, as the API, the dashboard and the CLI do it. A way that it lacks is nil.
type feature struct {
	name string
	ways [3]way
}

// A way does a job once. Wherever it holds NTH, a number that is new each time takes its place.
type way func(nth *strings.Replacer)

// BenchmarkWide prints the time of every feature, in an installation of the usual size and in one of ten
// times that. YURT_WIDE is a regular expression that chooses features by name.
func BenchmarkWide(b *testing.B) {
	w, chosen := newInstallation(b), regexp.MustCompile(os.Getenv("YURT_WIDE"))
	var names []string
	cells := map[string][6]string{}
	for column, scale := range []int{1, 10} {
		w.grow(scale)
		names = nil
		for _, f := range slices.Concat(w.reads(), w.writes()) {
			if !chosen.MatchString(f.name) {
				continue
			}
			row := cells[f.name]
			for i, way := range f.ways {
				row[2*i+column] = w.median(way)
			}
			names, cells[f.name] = append(names, f.name), row
		}
	}
	fmt.Println("\n| Median, in ms | API | 10 × | Dashboard | 10 × | CLI | 10 × |\n|---|---|---|---|---|---|---|")
	for _, name := range names {
		row := cells[name]
		fmt.Printf("| %s | %s |\n", name, strings.Join(row[:], " | "))
	}
	b.ReportMetric(0, "ns/op")
}

// median is of five runs, or of three if they are slow.
func (w *installation) median(way way) string {
	if way == nil {
		return ""
	}
	var times []time.Duration
	for began := time.Now(); len(times) < 3 || len(times) < 5 && time.Since(began) < time.Second; {
		w.runs++
		start := time.Now()
		way(strings.NewReplacer("NTH", strconv.Itoa(w.runs)))
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	return fmt.Sprintf("%.1f", times[len(times)/2].Seconds()*1000)
}

func (w *installation) reads() []feature {
	read := func(name, api, page, command string) feature {
		return feature{name, [3]way{w.get("/api/v1" + api), w.get(page), w.cli(command)}}
	}
	big, space, volume := "/templates/"+w.big, "/spaces/"+w.running, "/volumes/"+w.home
	return []feature{
		read("List templates", "/templates", "/templates", "template list"),
		read("Show a template", big, big, "template show "+w.big),
		read("Template history", big+"/versions", big+"/history", "template history "+w.big),
		read("Compare versions", big+"/diff?from=1&to=2", big+"/history?from=1&to=2", "template diff "+w.big+" 1 2"),
		read("Export a template", big+"/files", big+"/export", "template export "+w.big+" "+w.b.TempDir()+"/NTH"),
		read("List spaces", "/spaces?all=true", "/spaces?all=true", "list --all"),
		read("Search spaces", "/spaces?all=true&search=ka", "/spaces?all=true&search=ka", ""),
		read("Show a space", "/spaces/"+w.outdated, "/spaces/"+w.outdated+"/details", "show "+w.outdated),
		read("List users", "/users", "/users", "user list"),
		read("List groups", "/groups", "/groups", "group list"),
		read("List roles", "/roles", "/roles", "role list"),
		read("List tokens", "/tokens", "/account", "token list"),
		read("List quotas", "/quotas", "/quotas", "quota list"),
		read("Show a quota", "/quota", "/quota", "quota"),
		read("List volumes", "/volumes?all=true", "/volumes?all=true", "volume list --all"),
		read("List snapshots", volume, volume, "volume snapshots "+w.home),
		read("List the audit log", "/audit?limit=50", "/audit", "audit list"),
		read("Search the audit log", "/audit?subject="+w.outdated, "/audit?subject="+w.outdated, "audit list --subject "+w.outdated),
		read("Export the audit log", "/audit/export?format=csv", "/audit/export?format=csv", "audit export"),
		read("List webhooks", "/webhooks", "/webhooks", "webhook list"),
		read("Doctor", "/doctor", "/doctor", "doctor"),
		read("Cluster", "/cluster", "/cluster", "node list"),
		read("List files", space+"/files?path=tree", space+"/files?path=tree", ""),
		{"Read a log", [3]way{w.get("/api/v1" + space + "/logs"), w.followLog(space + "/logs"), w.cli("logs " + w.running)}},
		{"Download a folder", [3]way{w.get("/api/v1" + space + "/files/content?path=tree"), nil, w.cli("cp " + w.running + ":tree " + w.b.TempDir() + "/NTH")}},
	}
}

func (w *installation) writes() []feature {
	write := func(name, call string, body any, page, form, command string) feature {
		method, path, _ := strings.Cut(call, " ")
		api := w.send(method, "/api/v1"+path, "application/json", string(must(json.Marshal(body))(w.b)))
		if form == "" {
			return feature{name, [3]way{api, w.get(page), w.cli(command)}}
		}
		return feature{name, [3]way{api, w.send("POST", page, "application/x-www-form-urlencoded", form), w.cli(command)}}
	}
	edited, pairs := url.Values{"name": {"new-NTH"}}, []string{}
	for _, file := range w.files {
		edited.Add("path", file.Path)
		edited.Add("content", file.Content)
		pairs = append(pairs, file.Path, file.Content)
	}
	folder, outdated, person := folderOf(w.b, pairs...), "/spaces/"+w.outdated, w.users[0]
	return []feature{
		write("Check a template", "POST /template-checks", wire.Trial{Files: w.files}, "/templates/-/check", edited.Encode(), "template check "+folder),
		write("Render a template", "POST /template-checks", wire.Trial{Template: w.big}, "/templates/"+w.big+"/preview", "", "template render "+w.big),
		write("Import a template", "PUT /templates/new-NTH", wire.Import{Files: w.files}, "/templates/-/editor", edited.Encode(), "template import new-NTH "+folder),
		write("Cost of a new space", "POST /space-estimate", wire.NewSpace{Name: "new", Template: w.big}, "/spaces/new?template="+w.big, "", "quota cost "+w.big),
		write("Preview an update", "POST "+outdated+"/update-preview", wire.Update{}, outdated+"/update", "", "update --dry-run "+w.outdated),
		write("Plan a rollout", "POST /rollouts/preview", wire.NewRollout{Kind: wire.UpdateRollout, Template: fleet},
			"/rollouts/new", "kind=update&template="+fleet, "rollout update --dry-run --template "+fleet),
		write("Add a user", "POST /users", wire.NewUser{Username: "new-NTH", Service: true}, "/users", "username=new-NTH&service=true&role=member", "user create --service new-NTH"),
		write("Add a group", "PUT /groups/new-NTH", nil, "/groups", "name=new-NTH", "group create new-NTH"),
		write("Add a token", "POST /tokens", wire.NewToken{Name: "new-NTH"}, "/account/tokens", "name=new-NTH", "token create new-NTH"),
		write("Set a quota", "PUT /quotas", json.RawMessage(`{"kind":"user","name":"`+person+`","limits":{"running":7}}`),
			"/quotas", "kind=user&running=NTH&name="+person, "quota set user --running NTH "+person),
		write("Test a webhook", "POST /webhooks/hook-0/test", nil, "/webhooks/hook-0/test", "-", "webhook test hook-0"),
		write("Take a snapshot", "POST /volumes/"+w.home+"/snapshots?wait=true", wire.NewSnapshot{Name: "new-NTH"}, "", "", "volume snapshot "+w.home+" new-NTH"),
		// Only the dashboard's spaces start, and it does not wait for that.
		write("Create a space", "POST /spaces", wire.NewSpace{Name: "new-NTH", Template: w.big, Start: new(false)},
			"/spaces/new", "name=new-NTH&template="+fleet, "create --no-start new-NTH --template "+w.big),
		{"Upload a folder", [3]way{2: w.cli("cp " + w.tree + " " + w.running + ":new-NTH")}},
	}
}

func (w *installation) get(path string) way {
	if path == "" {
		return nil
	}
	return w.send("GET", path, "", "")
}

// send makes a request, follows any redirect as a browser would, and reads the whole reply.
func (w *installation) send(method, path, mediaType, body string) way {
	return func(nth *strings.Replacer) {
		reply := w.open(method, nth.Replace(path), nth.Replace(strings.TrimSuffix(body, "null")), "Content-Type", mediaType)
		defer reply.Close()
		must(io.Copy(io.Discard, reply))(w.b)
	}
}

func (w *installation) open(method, path, body, header, value string) io.ReadCloser {
	request := must(http.NewRequestWithContext(w.b.Context(), method, w.URL+path, strings.NewReader(body)))(w.b)
	request.Header.Set("Authorization", "Bearer "+w.Token)
	request.Header.Set(header, value)
	reply, err := http.DefaultClient.Do(request)
	check(w.b, err)
	if reply.StatusCode >= 300 {
		w.b.Fatalf("%s %s: %s\n%s", method, path, reply.Status, must(io.ReadAll(reply.Body))(w.b))
	}
	return reply.Body
}

// followLog reads a page's events until they have brought the log's last line.
func (w *installation) followLog(path string) way {
	return func(*strings.Replacer) {
		reply := w.open("GET", path, "", "Accept", "text/event-stream")
		defer reply.Close()
		var log []byte
		for events := bufio.NewReader(reply); !bytes.HasSuffix(log, []byte(lastLine)); {
			if must(events.ReadString('\n'))(w.b) == "event: log\n" {
				data := strings.TrimPrefix(must(events.ReadString('\n'))(w.b), "data:")
				log = must(base64.StdEncoding.AppendDecode(log, []byte(strings.TrimSpace(data))))(w.b)
			}
		}
	}
}

func (w *installation) cli(command string) way {
	if command == "" {
		return nil
	}
	return func(nth *strings.Replacer) { w.CLI(w.b, strings.Fields(nth.Replace(command))...) }
}
