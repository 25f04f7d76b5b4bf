package nomadtest

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/yurt-spaces/yurt/nomad/csidir"
)

type cloudPlugin struct {
	*csidir.Plugin
	detachTakes      time.Duration
	journal          *os.File
	attached, staged sync.Map // of volume IDs
}

func serveCloud(ctx context.Context, detachTakes, dir, socket string) error {
	delay, delayErr := time.ParseDuration(detachTakes)
	plugin, pluginErr := csidir.New(dir)
	journal, journalErr := os.OpenFile(filepath.Join(dir, journalFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err := errors.Join(delayErr, pluginErr, journalErr); err != nil {
		return err
	}
	defer journal.Close()
	cloud := &cloudPlugin{Plugin: plugin, detachTakes: delay, journal: journal}
	return csidir.Listen(ctx, socket, cloud, grpc.ChainUnaryInterceptor(cloud.record, demandSecret))
}

func (c *cloudPlugin) record(ctx context.Context, req any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	call := Call{Method: path.Base(info.FullMethod), Start: time.Now()}
	reply, err := handle(ctx, req)
	call.End, call.Error = time.Now(), status.Convert(err).Message()
	switch req := req.(type) {
	case *csi.CreateVolumeRequest:
		created, _ := reply.(*csi.CreateVolumeResponse)
		call.Volume = created.GetVolume().GetVolumeId()
	case interface{ GetVolumeId() string }:
		call.Volume = req.GetVolumeId()
	default:
		return reply, err
	}
	if err := json.NewEncoder(c.journal).Encode(call); err != nil {
		return nil, err
	}
	return reply, err
}

func demandSecret(ctx context.Context, req any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	carrier, ok := req.(interface{ GetSecrets() map[string]string })
	_, detach := req.(*csi.ControllerUnpublishVolumeRequest) // Nomad sends no secrets with this call
	if ok && !detach && strings.Contains(info.FullMethod, ".Controller/") && carrier.GetSecrets()[CloudSecretName] != CloudSecretValue {
		return nil, status.Errorf(codes.Unauthenticated, "the secret %s is missing or wrong", CloudSecretName)
	}
	return handle(ctx, req)
}

func (c *cloudPlugin) ControllerGetCapabilities(ctx context.Context, req *csi.ControllerGetCapabilitiesRequest) (*csi.ControllerGetCapabilitiesResponse, error) {
	reply, err := c.Plugin.ControllerGetCapabilities(ctx, req)
	attach := csidir.Capability(csi.ControllerServiceCapability_RPC_PUBLISH_UNPUBLISH_VOLUME)
	return &csi.ControllerGetCapabilitiesResponse{Capabilities: append(reply.GetCapabilities(), attach)}, err
}

func (c *cloudPlugin) ControllerPublishVolume(_ context.Context, req *csi.ControllerPublishVolumeRequest) (*csi.ControllerPublishVolumeResponse, error) {
	c.attached.Store(req.GetVolumeId(), true)
	return &csi.ControllerPublishVolumeResponse{}, nil
}

func (c *cloudPlugin) ControllerUnpublishVolume(_ context.Context, req *csi.ControllerUnpublishVolumeRequest) (*csi.ControllerUnpublishVolumeResponse, error) {
	if _, attached := c.attached.Load(req.GetVolumeId()); attached {
		time.Sleep(c.detachTakes)
		c.attached.Delete(req.GetVolumeId())
	}
	return &csi.ControllerUnpublishVolumeResponse{}, nil
}

func (c *cloudPlugin) DeleteVolume(ctx context.Context, req *csi.DeleteVolumeRequest) (*csi.DeleteVolumeResponse, error) {
	if _, attached := c.attached.Load(req.GetVolumeId()); attached {
		return nil, status.Error(codes.FailedPrecondition, "the volume is still attached")
	}
	return c.Plugin.DeleteVolume(ctx, req)
}

func (*cloudPlugin) NodeGetCapabilities(context.Context, *csi.NodeGetCapabilitiesRequest) (*csi.NodeGetCapabilitiesResponse, error) {
	stage := &csi.NodeServiceCapability_RPC{Type: csi.NodeServiceCapability_RPC_STAGE_UNSTAGE_VOLUME}
	return &csi.NodeGetCapabilitiesResponse{Capabilities: []*csi.NodeServiceCapability{{Type: &csi.NodeServiceCapability_Rpc{Rpc: stage}}}}, nil
}

func (c *cloudPlugin) NodeStageVolume(_ context.Context, req *csi.NodeStageVolumeRequest) (*csi.NodeStageVolumeResponse, error) {
	if _, attached := c.attached.Load(req.GetVolumeId()); !attached {
		return nil, status.Error(codes.FailedPrecondition, "the volume is not attached")
	}
	c.staged.Store(req.GetVolumeId(), true)
	return &csi.NodeStageVolumeResponse{}, nil
}

func (c *cloudPlugin) NodeUnstageVolume(_ context.Context, req *csi.NodeUnstageVolumeRequest) (*csi.NodeUnstageVolumeResponse, error) {
	c.staged.Delete(req.GetVolumeId())
	return &csi.NodeUnstageVolumeResponse{}, nil
}

func (c *cloudPlugin) NodePublishVolume(ctx context.Context, req *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	if _, staged := c.staged.Load(req.GetVolumeId()); !staged {
		return nil, status.Error(codes.FailedPrecondition, "the volume is not staged")
	}
	return c.Plugin.NodePublishVolume(ctx, req)
}
