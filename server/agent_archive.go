package server

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/nomad"
)

const archivePath = "/agent/archives/"

var archiveName = regexp.MustCompile(`^[0-9a-f]{64}\.tar$`)

// publishAgent packs the agent for Nomad's nodes to download. An archive is named by
// its checksum and kept, since a job from before an upgrade may fetch its own again.
func publishAgent(config Config, serverURL string) (nomad.AgentDelivery, error) {
	delivery := nomad.AgentDelivery{ServerURL: serverURL}
	if config.AgentURL != "" {
		agentURL, err := parseOrigin("--agent-url", config.AgentURL)
		if err != nil {
			return delivery, err
		}
		delivery.ServerURL = agentURL.String()
	}
	if config.AgentCAFile != "" {
		roots, err := os.ReadFile(config.AgentCAFile)
		if err != nil {
			return delivery, fmt.Errorf("--agent-ca: %w", err)
		}
		delivery.CA = string(roots)
	}
	archive, err := packAgent()
	if err != nil {
		return delivery, err
	}
	delivery.ArchiveSHA256 = fmt.Sprintf("%x", sha256.Sum256(archive))
	name := delivery.ArchiveSHA256 + ".tar"
	delivery.ArchiveURL = delivery.ServerURL + archivePath + name

	dir := dataDir(config.DataDir).agents()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return delivery, err
	}
	return delivery, writeDurably(filepath.Join(dir, name), archive)
}

func findAgent() (string, error) { return findProgram(nomad.AgentProgram, "`make build` provides it") }

// packAgent does not compress: on a cluster's network, unpacking costs more than it saves.
func packAgent() ([]byte, error) {
	path, err := findAgent()
	if err != nil {
		return nil, err
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	if err := writer.WriteHeader(&tar.Header{Name: nomad.AgentProgram, Mode: 0o755, Size: int64(len(program))}); err != nil {
		return nil, err
	}
	_, err = writer.Write(program)
	err = errors.Join(err, writer.Close())
	return archive.Bytes(), err
}

// serveArchive needs no sign-in: the agent is public code, and holds no credential.
func (d dataDir) serveArchive(c echo.Context) error {
	if !archiveName.MatchString(c.Param("name")) {
		return echo.ErrNotFound
	}
	return echo.StaticFileHandler(c.Param("name"), os.DirFS(d.agents()))(c)
}
