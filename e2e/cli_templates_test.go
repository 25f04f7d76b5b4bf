package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCLICheckPointsAtTheFault(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).Admin
	dir := folderOf(t, "jobs/api.hcl", rawTemplate("", "meta {\n\twho = space.nmae\n}"),
		"lone/job.hcl", rawTemplate(`yurt { startup = file("setup.sh") }`, ""), "lone/setup.sh", "true")
	cmd := me.Command(t, "template", "check", "./jobs/api.hcl")
	cmd.Dir = dir
	wantExit(t, cmd, 1, "./jobs/api.hcl:7:8: error:", "    7 | \twho = space.nmae\n      | \t      ^\n", "hint:")
	wantExit(t, me.Command(t, "template", "import", unique("t"), filepath.Join(dir, "jobs")), 1, filepath.Join(dir, "jobs/api.hcl:7:8"))
	wantExit(t, me.Command(t, "template", "check", filepath.Join(dir, "lone/job.hcl")), 1, "Import the folder")
	wantExit(t, me.Command(t, "template", "check", filepath.Join(dir, "lone")), 0)
	wantExit(t, withInput(me.Command(t, "template", "check", "-"), rawTemplate(`variable "repo" { type = string }`, "")), 0, "<stdin>:1:", "warning:")
}

func TestCLITemplateVersions(t *testing.T) {
	t.Parallel()
	me, name := sharedServer(t).Admin, unique("t")
	job := rawTemplate("variable \"who\" { default = \"x\" }\nyurt { startup = file(\"bin/setup.sh\") }", "meta {\nwho = \"${var.who} ${global.site}\"\n}")
	dir := folderOf(t, "job.hcl", job, "bin/setup.sh", "echo one\r\n", ".git/config", "[core]")
	check(t, os.Symlink(filepath.Join(folderOf(t, "private", "hush"), "private"), filepath.Join(dir, "link")))
	wantExit(t, me.Command(t, "template", "import", name, dir), 0, "link: warning:", "yurt template open")
	me.CLI(t, "global", "set", "site", "north", "--template", name)
	wantText(t, me.CLI(t, "template", "render", name, "--var", "who=ana"), `"who": "ana north"`)

	exported := filepath.Join(t.TempDir(), "new")
	wantOutput(t, me.Command(t, "template", "export", name, exported), exported+"/bin/setup.sh\n"+exported+"/job.hcl\n")
	wantText(t, me.CLI(t, "template", "import", name, exported), "unchanged")
	check(t, os.WriteFile(filepath.Join(exported, "bin/setup.sh"), []byte("echo two\n"), 0o644))
	wantExit(t, me.Command(t, "template", "export", name, exported), 1, "bin/setup.sh", "--force")

	wantExit(t, me.Command(t, "template", "import", name, exported, "--draft", "-m", "Say two"), 0, "draft")
	wantText(t, me.CLI(t, "template", "history", name), "draft", "Say two", "published")
	wantText(t, me.CLI(t, "template", "diff", name), "-echo one\n+echo two\n")
	wantText(t, me.CLI(t, "template", "publish", name), "version 2")
	wantText(t, me.CLI(t, "template", "rollback", name), "version 1")
	wantExit(t, me.Command(t, "template", "rollback", name), 1, "no earlier version")

	wantExit(t, me.Command(t, "template", "open", name), 1, "no-isolation", "--yes")
	wantText(t, me.CLI(t, "template", "open", name, "--yes"), "open to members")
	wantText(t, me.CLI(t, "template", "close", name), "admins only")
	me.CLI(t, "template", "grant", name, "key", "--for", "volumes")
	me.CLI(t, "template", "deprecate", name, "-m", "Too old")
	wantText(t, me.CLI(t, "template", "show", name), "key: granted for volumes", "Too old")
	wantExit(t, me.Command(t, "create", unique("s"), "-t", name), 1, "Too old")
	me.CLI(t, "template", "delete", name)
	wantExit(t, me.Command(t, "template", "show", name), 1, "yurt template list")
}
