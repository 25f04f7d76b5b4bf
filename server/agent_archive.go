package server

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/natefinch/atomic"
	"golang.org/x/sync/singleflight"

	"github.com/yurt-spaces/yurt/internal/saved"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

const archivePath = "/agent/archives/"

// Each server offers its archive daily. One that none has offered for a week, and that no job needs, is removed.
const (
	offerInterval = 24 * time.Hour
	offerLifetime = 7 * offerInterval
)

// archives keeps the agents that Nomad's nodes download. A job names one by its checksum,
// and may be placed again long after an upgrade, asking any server. So the database holds
// them, and each server serves from copies in a folder, which cost no memory.
type archives struct {
	db      *model.DB
	dir     string
	current string // the checksum that this server puts in jobs
	copying singleflight.Group
}

func checksum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// checksumIn returns the checksum in the name of an archive's file.
func checksumIn(name string) (sum string, valid bool) {
	sum, valid = strings.CutSuffix(name, ".tar")
	decoded, err := hex.DecodeString(sum)
	return sum, valid && err == nil && len(decoded) == sha256.Size
}

func (a *archives) file(sum string) string { return filepath.Join(a.dir, sum+".tar") }

// publish offers the agents that came with this server, and says how a space gets one.
func (a *archives) publish(ctx context.Context, config Config, serverURL string) (nomad.AgentDelivery, error) {
	delivery, err := config.agentDelivery(serverURL)
	if err != nil {
		return delivery, err
	}
	agent, err := findAgent()
	if err != nil {
		return delivery, err
	}
	files, architectures, err := agentsBeside(agent)
	if err != nil {
		return delivery, err
	}
	archive, err := packAgents(files)
	if err != nil {
		return delivery, err
	}
	a.current = checksum(archive)
	delivery.Architectures, delivery.ArchiveSHA256 = architectures, a.current
	delivery.ArchiveURL = delivery.ServerURL + archivePath + a.current + ".tar"
	if err := a.writeCopy(a.current, archive); err != nil {
		return delivery, err
	}
	return delivery, a.offer(ctx, model.Now())
}

func (c Config) agentDelivery(serverURL string) (nomad.AgentDelivery, error) {
	delivery := nomad.AgentDelivery{ServerURL: serverURL}
	if c.AgentURL != "" {
		agentURL, err := parseOrigin("--agent-url", c.AgentURL)
		if err != nil {
			return delivery, err
		}
		delivery.ServerURL = agentURL.String()
	}
	if c.AgentCAFile != "" {
		roots, err := saved.File(c.AgentCAFile)
		if err != nil {
			return delivery, fmt.Errorf("--agent-ca: %w", err)
		}
		if !x509.NewCertPool().AppendCertsFromPEM([]byte(roots)) { // no agent would start
			return delivery, fmt.Errorf("--agent-ca: %s holds no PEM certificate", c.AgentCAFile)
		}
		delivery.CA = roots
	}
	return delivery, nil
}

// tend keeps this server's archive on offer until ctx ends.
func (a *archives) tend(ctx context.Context) {
	for ticks := time.Tick(offerInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if err := a.offer(ctx, model.Now()); err != nil && ctx.Err() == nil {
			slog.Error("storing the agent's archive", "error", err)
		}
	}
}

// offer stores the copies that the database lacks, prunes it, and drops every copy but the current one.
func (a *archives) offer(ctx context.Context, now time.Time) error {
	stored, err := a.db.Read(ctx).AgentArchiveSums()
	if err != nil {
		return err
	}
	copies, err := os.ReadDir(a.dir)
	if err != nil {
		return err
	}
	for _, entry := range copies {
		sum, valid := checksumIn(entry.Name())
		if !valid {
			continue
		}
		if !slices.Contains(stored, sum) {
			err = a.store(ctx, sum, now)
		}
		if err == nil && sum != a.current {
			err = os.Remove(a.file(sum))
		}
		if err != nil {
			return err
		}
	}
	return a.db.Change(ctx, model.Observer, func(tx *model.Tx) error {
		if err := tx.OfferAgentArchive(a.current, now); err != nil {
			return err
		}
		return tx.PruneAgentArchives(now.Add(-offerLifetime))
	})
}

func (a *archives) store(ctx context.Context, sum string, now time.Time) error {
	archive, err := os.ReadFile(a.file(sum))
	if err != nil {
		return err
	}
	var gzipped bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&gzipped, gzip.BestSpeed) // fails only for an unknown level
	_, err = writer.Write(archive)
	if err := errors.Join(err, writer.Close()); err != nil {
		return err
	}
	return a.db.Change(ctx, model.Observer, func(tx *model.Tx) error {
		return tx.AddAgentArchive(&model.AgentArchive{SHA256: sum, Gzipped: gzipped.Bytes(), OfferedAt: now})
	})
}

func (a *archives) writeCopy(sum string, archive []byte) error {
	if err := os.MkdirAll(a.dir, 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(a.file(sum), bytes.NewReader(archive))
}

// fetch copies an archive from the database, unless the folder has it.
func (a *archives) fetch(ctx context.Context, sum string) error {
	if _, err := os.Stat(a.file(sum)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	stored, err := a.db.Read(ctx).AgentArchive(sum)
	if err != nil {
		return err
	}
	reader, err := gzip.NewReader(bytes.NewReader(stored.Gzipped))
	if err != nil {
		return err
	}
	archive, err := io.ReadAll(reader)
	if err != nil {
		return err
	}
	return a.writeCopy(sum, archive)
}

// serve needs no sign-in: the agent is public code, and holds no credential.
func (a *archives) serve(c echo.Context) error {
	sum, valid := checksumIn(c.Param("name"))
	if !valid {
		return echo.ErrNotFound
	}
	// A drain has many nodes ask at once.
	_, err, _ := a.copying.Do(sum, func() (any, error) { return nil, a.fetch(c.Request().Context(), sum) })
	if err != nil {
		return err
	}
	return echo.StaticFileHandler(c.Param("name"), os.DirFS(a.dir))(c)
}
