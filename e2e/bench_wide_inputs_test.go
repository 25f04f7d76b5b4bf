package e2e

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
)

// The usual size of an installation.
const (
	usualTemplates = 20
	usualVariables = 20 // of the big template, which has as many files
	usualVersions  = 5
	usualUsers     = 50
	usualGroups    = 10 // and as many tokens and quotas
	usualSpaces    = 30
	usualSnapshots = 3 // and as many webhooks
	usualEdits     = 1000
	usualLogLines  = 5000
	usualFiles     = 200
)

const (
	fleet    = "fleet" // the template of most spaces
	lastLine = "the end of the log\n"
	hostHome = "volume \"home\" {\ntype = \"host\"\nplugin_id = \"mkdir\"\n}\n"
)

// installation is a server full of made-up records, and its admin.
type installation struct {
	*user
	b           *testing.B
	random      *rand.Rand
	scale, runs int

	users             []string
	receiver          string      // of webhooks
	big               string      // a template
	files             []wire.File // of its newest version
	outdated, running string      // spaces
	home              string      // a volume with snapshots
	tree              string      // a folder here, with a copy in the running space
}

func newInstallation(b *testing.B) *installation {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	b.Cleanup(receiver.Close)
	w := &installation{user: startServer(b, localMode("exec")).Admin, b: b, random: rand.New(rand.NewPCG(8, 9)), receiver: receiver.URL}
	w.home = w.NewSpace(b, "shell").Volumes[0].Volume
	return w
}

// word has one to four syllables.
func (w *installation) word() (word string) {
	for range 1 + w.random.IntN(4) {
		word += string("bdfgklmnprstvz"[w.random.IntN(14)]) + string("aeiou"[w.random.IntN(5)])
	}
	return word
}

func (w *installation) name(i int) string { return fmt.Sprint(w.word(), "-", i) }

func (w *installation) text(lines int) string {
	var text strings.Builder
	for range lines {
		for range w.random.IntN(16) {
			text.WriteString(w.word() + " ")
		}
		text.WriteString(w.word() + "\n")
	}
	return text.String()
}

// template has variables of several types, which its job reads, and as many text files.
func (w *installation) template(variables int) []wire.File {
	var files []wire.File
	declared, env := fmt.Sprintf("yurt { description = %q }\n", strings.TrimSpace(w.text(1))), ""
	for i := range variables {
		value := []string{fmt.Sprintf("%q", w.word()), fmt.Sprint(w.random.IntN(5000)), "true"}[w.random.IntN(3)]
		declared += fmt.Sprintf("variable \"v%d\" {\ndefault = %s\ndescription = %q\n}\n", i, value, strings.TrimSpace(w.text(1)))
		env += fmt.Sprintf("V%d = var.v%d\n", i, i)
		files = append(files, wire.File{Path: fmt.Sprintf("notes/%d.txt", i), Content: w.text(1 + w.random.IntN(40))})
	}
	return append(files, wire.File{Path: "main.hcl", Content: rawTemplate(declared+hostHome, "env {\n"+env+"}")})
}

// more calls add for each record that is missing at a scale.
func (w *installation) more(usual, scale int, add func(i int) error) {
	for i := usual * w.scale; i < usual*scale; i++ {
		check(w.b, add(i))
	}
}

func failure[T any](_ T, err error) error { return err }

func (w *installation) grow(scale int) {
	w.growPeople(scale)
	w.growTemplates(scale)
	w.growRunningSpace(scale)
	ctx := w.b.Context()
	w.more(usualSnapshots, scale, func(i int) error { return failure(w.Snapshot(ctx, w.home, w.name(i), client.UntilSettled)) })
	w.more(usualSnapshots, scale, func(i int) error {
		return failure(w.CreateWebhook(ctx, wire.NewWebhook{Name: fmt.Sprint("hook-", i), URL: w.receiver, Events: []string{"space.failed"}}))
	})
	w.more(usualEdits, scale, func(i int) error { return w.SetGlobal(ctx, "", fmt.Sprint("g", i%20), w.text(1)) })
	w.scale = scale
}

func (w *installation) anyone() string { return w.users[w.random.IntN(len(w.users))] }

func (w *installation) growPeople(scale int) {
	ctx := w.b.Context()
	w.more(usualUsers, scale, func(i int) error {
		w.users = append(w.users, w.name(i))
		return failure(w.CreateUser(ctx, wire.NewUser{Username: w.users[i], Email: w.users[i] + "@example.com", Service: true}))
	})
	w.more(usualGroups, scale, func(i int) error {
		group := w.name(i)
		check(w.b, w.CreateGroup(ctx, group))
		for range w.random.IntN(30) {
			check(w.b, w.AddMember(ctx, group, w.anyone()))
		}
		must(w.CreateToken(ctx, wire.NewToken{Name: w.name(i)}))(w.b)
		return w.SetQuota(ctx, wire.GroupQuota, group, wire.QuotaLimits{Spaces: new(100 + i), Memory: new(8192 + i)})
	})
}

func (w *installation) growTemplates(scale int) {
	ctx := w.b.Context()
	publish := func(name string, files []wire.File) error {
		return failure(w.Import(ctx, name, wire.Import{Files: files, Message: w.word()}))
	}
	create := func(name, owner, template string) wire.Space {
		return must(w.Create(ctx, wire.NewSpace{Name: name, Owner: owner, Template: template, Start: new(false)}, client.NoWait))(w.b)
	}
	w.more(usualTemplates, scale, func(i int) error { return publish(w.name(i), w.template(w.random.IntN(usualVariables))) })

	w.big, w.files = fmt.Sprint("big-", scale), w.template(usualVariables*scale)
	check(w.b, publish(w.big, w.files))
	w.outdated = create(w.big, "", w.big).ID
	for range usualVersions * scale {
		w.files = slices.Clone(w.files)
		w.files[w.random.IntN(len(w.files)-1)].Content = w.text(20)
		check(w.b, publish(w.big, w.files))
	}

	// Every space of the fleet ends up outdated.
	w.more(usualSpaces, scale, func(i int) error {
		if i%usualSpaces == 0 {
			check(w.b, publish(fleet, w.template(5)))
			must(w.OpenTemplate(ctx, fleet, "no-isolation"))(w.b)
		}
		create(w.name(i), w.anyone(), fleet)
		return nil
	})
	check(w.b, publish(fleet, w.template(5)))
}

func (w *installation) growRunningSpace(scale int) {
	var files []string
	for i := range usualFiles * scale {
		files = append(files, w.name(i)+".txt", w.text(w.random.IntN(80)))
	}
	w.tree = folderOf(w.b, files...)
	log := folderOf(w.b, "log", w.text(usualLogLines*scale)+lastLine)
	w.running = w.NewSpace(w.b, w.NewTemplate(w.b, rawTemplate("", taskCommand("cat "+log+"/log; exec sleep 3600")))).Name
	w.CLI(w.b, "cp", w.tree, w.running+":tree")
	await.Until(w.b, "the log is written", func() error {
		stream := must(w.Logs(w.b.Context(), w.running, wire.LogQuery{}))(w.b)
		defer stream.Close()
		if text, err := io.ReadAll(stream); err != nil || !strings.HasSuffix(string(text), lastLine) {
			return cmp.Or(err, fmt.Errorf("it has %d bytes", len(text)))
		}
		return nil
	})
}
