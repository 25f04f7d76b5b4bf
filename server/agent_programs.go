package server

import (
	"archive/tar"
	"bytes"
	"debug/buildinfo"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yurt-spaces/yurt/nomad"
)

const installAgent = "CGO_ENABLED=0 go install github.com/yurt-spaces/yurt/cmd/yurt-agent@latest"

type platform struct{ system, architecture string }

func findAgent() (string, error) {
	return findProgram(nomad.AgentProgram, "`make build` provides it, as does `"+installAgent+"`")
}

// inspectAgent says what an agent was built for, and warns of one that many images cannot run.
func inspectAgent(file string) (platform, error) {
	info, err := buildinfo.ReadFile(file)
	if err != nil {
		return platform{}, fmt.Errorf("%s is not Yurt's agent: %w", file, err)
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	if settings["GOOS"] == "linux" && settings["CGO_ENABLED"] == "1" {
		slog.Warn("this agent needs the C library of the machine that built it, so spaces from images such as Alpine will not start",
			"agent", file, "remedy", installAgent)
	}
	return platform{settings["GOOS"], settings["GOARCH"]}, nil
}

// agentsBeside returns an agent, and those beside it with names like yurt-agent-linux-arm64, by their folder in an archive.
func agentsBeside(agent string) (files map[string]string, architectures []string, err error) {
	entries, err := os.ReadDir(filepath.Dir(agent))
	if err != nil {
		return nil, nil, err
	}
	files = map[string]string{}
	for _, entry := range entries {
		if entry.Name() != nomad.AgentProgram && !strings.HasPrefix(entry.Name(), nomad.AgentProgram+"-linux-") {
			continue
		}
		file := filepath.Join(filepath.Dir(agent), entry.Name())
		built, err := inspectAgent(file)
		if err != nil {
			return nil, nil, err
		}
		if folder := nomad.AgentFolder(built.system, built.architecture); files[folder] == "" {
			files[folder], architectures = file, append(architectures, built.architecture)
		}
	}
	slices.Sort(architectures)
	return files, architectures, nil
}

// packAgents gives the same bytes for the same agents. It does not compress: on a
// cluster's network, unpacking costs more than it saves.
func packAgents(files map[string]string) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, folder := range slices.Sorted(maps.Keys(files)) {
		program, err := os.ReadFile(files[folder])
		if err != nil {
			return nil, err
		}
		if err := writer.WriteHeader(&tar.Header{Name: path.Join(folder, nomad.AgentProgram), Mode: 0o755, Size: int64(len(program))}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(program); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}

// findProgram looks beside the running program, then on PATH.
func findProgram(name, remedy string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	for _, candidate := range []string{filepath.Join(filepath.Dir(self), name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is neither beside %s nor on PATH; %s", name, self, remedy)
}
