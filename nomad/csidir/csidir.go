// Package csidir is a CSI plugin whose volumes are folders on one Linux machine.
// It owns their layout on disk, and knows nothing about Nomad or spaces. Capacity
// is recorded but not enforced. Every call is safe to repeat, and a volume or a
// snapshot appears and disappears whole.
package csidir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

const (
	// Name is what the plugin calls itself.
	Name = "dir.csi.yurt"
	// Unclaimed is a key among the secrets of a deletion: the caller's word that nothing has the volume.
	Unclaimed = "unclaimed"
)

// Options say where the plugin keeps its data and where it listens.
type Options struct {
	Dir    string
	Socket string // path of a unix socket
}

// Serve runs the plugin until ctx ends.
func Serve(ctx context.Context, opts Options) error {
	plugin, err := New(opts.Dir)
	if err != nil {
		return err
	}
	return Listen(ctx, opts.Socket, plugin)
}

// Services are the three parts of a CSI plugin.
type Services interface {
	csi.IdentityServer
	csi.ControllerServer
	csi.NodeServer
}

// Listen offers services on a unix socket until ctx ends and the calls under way are done.
func Listen(ctx context.Context, socket string, services Services, options ...grpc.ServerOption) error {
	if err := os.MkdirAll(filepath.Dir(socket), 0o700); err != nil {
		return err
	}
	if info, err := os.Lstat(socket); err == nil && info.Mode()&fs.ModeSocket != 0 {
		_ = os.Remove(socket) // left by a crash; if it stays, listening says so
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	server := grpc.NewServer(options...)
	csi.RegisterIdentityServer(server, services)
	csi.RegisterControllerServer(server, services)
	csi.RegisterNodeServer(server, services)
	defer context.AfterFunc(ctx, server.GracefulStop)()
	if err := server.Serve(listener); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

// Plugin implements Services over one folder.
type Plugin struct {
	csi.UnimplementedIdentityServer
	csi.UnimplementedControllerServer
	csi.UnimplementedNodeServer

	dir string
	// A call that needs both locks the volume first.
	volumes, snapshots *shelf
}

// New opens the plugin's folder, making it if need be.
func New(dir string) (*Plugin, error) {
	if !filepath.IsAbs(dir) {
		return nil, fmt.Errorf("the plugin's folder must be an absolute path, not %q", dir)
	}
	volumes, volumesErr := openShelf(dir, "volume")
	snapshots, snapshotsErr := openShelf(dir, "snapshot")
	if err := errors.Join(volumesErr, snapshotsErr); err != nil {
		return nil, err
	}
	return &Plugin{dir: dir, volumes: volumes, snapshots: snapshots}, nil
}

// GetPluginInfo names the plugin.
func (*Plugin) GetPluginInfo(context.Context, *csi.GetPluginInfoRequest) (*csi.GetPluginInfoResponse, error) {
	return &csi.GetPluginInfoResponse{Name: Name, VendorVersion: "1"}, nil
}

// GetPluginCapabilities says that there is a controller, and that volumes grow while in use.
func (*Plugin) GetPluginCapabilities(context.Context, *csi.GetPluginCapabilitiesRequest) (*csi.GetPluginCapabilitiesResponse, error) {
	return &csi.GetPluginCapabilitiesResponse{Capabilities: []*csi.PluginCapability{
		{Type: &csi.PluginCapability_Service_{Service: &csi.PluginCapability_Service{Type: csi.PluginCapability_Service_CONTROLLER_SERVICE}}},
		{Type: &csi.PluginCapability_VolumeExpansion_{VolumeExpansion: &csi.PluginCapability_VolumeExpansion{Type: csi.PluginCapability_VolumeExpansion_ONLINE}}},
	}}, nil
}

// Probe reports ready as long as the plugin's folder is there.
func (p *Plugin) Probe(context.Context, *csi.ProbeRequest) (*csi.ProbeResponse, error) {
	_, err := os.Stat(p.volumes.dir)
	return &csi.ProbeResponse{Ready: wrapperspb.Bool(err == nil)}, nil
}
