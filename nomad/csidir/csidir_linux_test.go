package csidir

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/pkg/xattr"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/yurt-spaces/yurt/internal/needs"
)

func wantCode(t *testing.T, what string, err error, want codes.Code) {
	t.Helper()
	if status.Code(err) != want {
		t.Fatalf("%s: got %v, want %s", what, err, want)
	}
}

func open(t *testing.T, dir string) *Plugin {
	t.Helper()
	p, err := New(dir)
	wantCode(t, "open", err, codes.OK)
	return p
}

func create(t *testing.T, p *Plugin, req *csi.CreateVolumeRequest) string {
	t.Helper()
	reply, err := p.CreateVolume(t.Context(), req)
	wantCode(t, "create "+req.GetName(), err, codes.OK)
	return reply.GetVolume().GetVolumeId()
}

func from(snapshot string) *csi.VolumeContentSource {
	return &csi.VolumeContentSource{Type: &csi.VolumeContentSource_Snapshot{Snapshot: &csi.VolumeContentSource_SnapshotSource{SnapshotId: snapshot}}}
}

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	wantCode(t, string(out), err, codes.OK)
	return strings.TrimSpace(string(out))
}

func TestNamesAndIDsStayInside(t *testing.T) {
	p := open(t, t.TempDir())
	seen := map[string]bool{}
	for _, name := range []string{"home", "HOME", "../home", "/", ".", "..", ".scratch", "a\x00b", "é", strings.Repeat("x", 999)} {
		id := create(t, p, &csi.CreateVolumeRequest{Name: name})
		if !validID.MatchString(id) || seen[id] || create(t, p, &csi.CreateVolumeRequest{Name: name}) != id {
			t.Errorf("%q got the ID %q, which is unsafe, shared or unsteady", name, id)
		}
		seen[id] = true
	}
	_, err := p.DeleteSnapshot(t.Context(), &csi.DeleteSnapshotRequest{SnapshotId: "../volumes/" + idFor("home")})
	wantCode(t, "deleting an unknown snapshot", err, codes.OK)
	_, err = p.volumes.readWhole(idFor("home"))
	wantCode(t, "the volume that its ID pointed at", err, codes.OK)
}

func TestCreateRefuses(t *testing.T) {
	p := open(t, t.TempDir())
	create(t, p, &csi.CreateVolumeRequest{Name: "taken", CapacityRange: &csi.CapacityRange{RequiredBytes: 10}})
	block := []*csi.VolumeCapability{{AccessType: &csi.VolumeCapability_Block{Block: &csi.VolumeCapability_BlockVolume{}}}}
	for rule, tc := range map[string]struct {
		req  *csi.CreateVolumeRequest
		want codes.Code
	}{
		"no name":            {&csi.CreateVolumeRequest{}, codes.InvalidArgument},
		"a block device":     {&csi.CreateVolumeRequest{Name: "a", VolumeCapabilities: block}, codes.InvalidArgument},
		"a user by name":     {&csi.CreateVolumeRequest{Name: "a", Parameters: map[string]string{"uid": "ana"}}, codes.InvalidArgument},
		"a setuid mode":      {&csi.CreateVolumeRequest{Name: "a", Parameters: map[string]string{"mode": "4755"}}, codes.InvalidArgument},
		"least above most":   {&csi.CreateVolumeRequest{Name: "a", CapacityRange: &csi.CapacityRange{RequiredBytes: 2, LimitBytes: 1}}, codes.OutOfRange},
		"a missing snapshot": {&csi.CreateVolumeRequest{Name: "a", VolumeContentSource: from(idFor("gone"))}, codes.NotFound},
		"another size":       {&csi.CreateVolumeRequest{Name: "taken", CapacityRange: &csi.CapacityRange{RequiredBytes: 11}}, codes.AlreadyExists},
	} {
		_, err := p.CreateVolume(t.Context(), tc.req)
		wantCode(t, rule, err, tc.want)
	}
	_, err := p.ControllerExpandVolume(t.Context(), &csi.ControllerExpandVolumeRequest{VolumeId: idFor("taken"), CapacityRange: &csi.CapacityRange{LimitBytes: 9}})
	wantCode(t, "shrinking", err, codes.OutOfRange)
}

func TestRootOwnership(t *testing.T) {
	needs.Root(t)
	p := open(t, t.TempDir())
	for want, parameters := range map[string]map[string]string{
		"777 0 0": nil, "700 7 0": {"uid": "7"}, "750 7 8": {"uid": "7", "gid": "8", "mode": "0750"},
	} {
		id := create(t, p, &csi.CreateVolumeRequest{Name: want, Parameters: parameters})
		if got := shell(t, p.volumes.data(id), "stat -c '%a %u %g' ."); got != want {
			t.Errorf("%v: got %s, want %s", parameters, got, want)
		}
	}
}

func TestPublishing(t *testing.T) {
	needs.Root(t)
	ctx, dir, target := t.Context(), t.TempDir(), filepath.Join(t.TempDir(), "target")
	p := open(t, dir)
	id := create(t, p, &csi.CreateVolumeRequest{Name: "home"})
	publish := &csi.NodePublishVolumeRequest{VolumeId: id, TargetPath: target, Readonly: true}
	t.Cleanup(func() { _ = unmount(target) })
	for range 2 {
		_, err := p.NodePublishVolume(ctx, publish)
		wantCode(t, "publish", err, codes.OK)
	}
	if os.WriteFile(target+"/file", nil, 0o600) == nil {
		t.Error("wrote to a read-only mount")
	}
	p = open(t, dir)
	_, err := p.DeleteVolume(ctx, &csi.DeleteVolumeRequest{VolumeId: id})
	wantCode(t, "delete while mounted, after a restart", err, codes.FailedPrecondition)
	for range 2 {
		_, err = p.NodeUnpublishVolume(ctx, &csi.NodeUnpublishVolumeRequest{VolumeId: id, TargetPath: target})
		wantCode(t, "unpublish", err, codes.OK)
	}
	shell(t, p.volumes.data(id), "rmdir ../data")
	_, err = p.NodePublishVolume(ctx, publish)
	wantCode(t, "publish with the files gone", err, codes.NotFound)
	for range 2 {
		_, err = p.DeleteVolume(ctx, &csi.DeleteVolumeRequest{VolumeId: id})
		wantCode(t, "delete", err, codes.OK)
	}
	if left := shell(t, dir, "find volumes -mindepth 1"); left != "volumes/.scratch" {
		t.Errorf("left behind: %s", left)
	}
}

func TestSnapshotKeepsEverything(t *testing.T) {
	needs.Root(t)
	p := open(t, t.TempDir())
	id := create(t, p, &csi.CreateVolumeRequest{Name: "home", Parameters: map[string]string{"uid": "7"}})
	const describe = `find . -printf '%p %M %U %G %n %l %T@\n' | sort; cat dir/file; stat -c %s sparse; tail -c 4 sparse; test $(stat -c %b sparse) -lt 999`
	want := shell(t, p.volumes.data(id), `mkdir dir; echo text > dir/file; chown 7:8 dir/file; chmod 4750 dir/file; chmod 500 dir
ln dir/file hard; ln -s /etc/passwd outside; ln -s nowhere dangling; chown -h 9 dangling; mkfifo pipe
touch "$(printf 'not\377utf8')"; truncate -s 1G sparse; echo end >> sparse; `+describe)
	const mayUseRawSockets = "\x01\x00\x00\x02\x00\x20\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	extended := []struct{ file, name, value string }{
		{".", "user.root", "r"}, {"dir", "user.empty", ""}, {"dir/file", "user.tag", "blue"}, {"dir/file", "security.capability", mayUseRawSockets},
	}
	for _, e := range extended {
		wantCode(t, "set "+e.name, xattr.Set(filepath.Join(p.volumes.data(id), e.file), e.name, []byte(e.value)), codes.OK)
	}

	request := &csi.CreateSnapshotRequest{Name: "monday", SourceVolumeId: id}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.CreateSnapshot(cancelled, request); err == nil || shell(t, p.snapshots.dir, "find . -mindepth 1") != "./.scratch" {
		t.Fatalf("an interrupted snapshot must fail and leave nothing; got %v", err)
	}
	reply, err := p.CreateSnapshot(t.Context(), request)
	wantCode(t, "snapshot", err, codes.OK)
	shell(t, p.volumes.data(id), "echo changed > hard")
	restored := create(t, p, &csi.CreateVolumeRequest{Name: "restored", VolumeContentSource: from(reply.GetSnapshot().GetSnapshotId())})
	_, err = p.DeleteSnapshot(t.Context(), &csi.DeleteSnapshotRequest{SnapshotId: reply.GetSnapshot().GetSnapshotId()})
	wantCode(t, "delete the snapshot", err, codes.OK)
	if got := shell(t, p.volumes.data(restored), describe); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	for _, e := range extended {
		if got, err := xattr.Get(filepath.Join(p.volumes.data(restored), e.file), e.name); err != nil || string(got) != e.value {
			t.Errorf("%s of %s is %q (%v), want %q", e.name, e.file, got, err, e.value)
		}
	}
}

func TestALeftoverMountDoesNotKeepAnUnclaimedVolume(t *testing.T) {
	needs.Root(t)
	p, target := open(t, t.TempDir()), filepath.Join(t.TempDir(), "target")
	t.Cleanup(func() { _ = unmount(target) })
	id := create(t, p, &csi.CreateVolumeRequest{Name: "home"})
	_, err := p.NodePublishVolume(t.Context(), &csi.NodePublishVolumeRequest{VolumeId: id, TargetPath: target})
	wantCode(t, "publish", err, codes.OK)
	_, err = p.DeleteVolume(t.Context(), &csi.DeleteVolumeRequest{VolumeId: id, Secrets: map[string]string{Unclaimed: "true"}})
	wantCode(t, "delete", err, codes.OK)
	if err := os.Remove(target); err != nil {
		t.Errorf("it is still a mount point: %v", err)
	}
}
