package model

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"
)

// A notification holds 8,000 bytes. The rest is room for a piece's heading.
const longestPiece = 7900

// ServerID tells the processes that share a database apart.
type ServerID int32

// A broadcast is what one process tells all others, as PostgreSQL notifications.
type broadcast struct {
	Changes []Changed       `json:",omitempty"`
	Message json.RawMessage `json:",omitempty"`
}

func (s *shared) channel() string { return fmt.Sprintf("yurt_%x", uint32(s.key)) }

// send delivers a broadcast when the transaction commits, its pieces in order and with none between them.
func (s *shared) send(tx *gorm.DB, content broadcast) error {
	if s == nil || content.Changes == nil && content.Message == nil {
		return nil
	}
	encoded, err := json.Marshal(content)
	if err != nil {
		return err
	}
	pieces := slices.Collect(slices.Chunk(base64.StdEncoding.AppendEncode(nil, encoded), longestPiece))
	lines := make([]string, len(pieces))
	for i, piece := range pieces {
		lines[i] = fmt.Sprintf("%d %d %s", s.self, len(pieces)-1-i, piece)
	}
	return tx.Exec(`SELECT pg_notify(?, piece) FROM string_to_table(?, ',') piece`, s.channel(), strings.Join(lines, ",")).Error
}

// receiver puts broadcasts together again.
type receiver struct{ encoded []byte }

// add takes the next piece, and returns a broadcast once that is whole.
func (r *receiver) add(payload string) (from ServerID, content *broadcast) {
	fields := strings.Fields(payload)
	if len(fields) != 3 {
		return 0, nil
	}
	if r.encoded = append(r.encoded, fields[2]...); fields[1] != "0" {
		return 0, nil
	}
	encoded, err := base64.StdEncoding.AppendDecode(nil, r.encoded)
	if r.encoded = nil; err != nil || json.Unmarshal(encoded, &content) != nil {
		return 0, nil
	}
	id, _ := strconv.ParseInt(fields[0], 10, 32) // no server is 0
	return ServerID(id), content
}

// Tell sends a message, as JSON, to the other servers that are listening now.
func (db *DB) Tell(ctx context.Context, message any) error {
	encoded, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return db.shared.send(db.readers.WithContext(ctx), broadcast{Message: encoded})
}
