package model

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A server that hears nothing from the database gives up the lead well before the database would hand it on.
const (
	rollCallInterval = 500 * time.Millisecond
	rollCallTimeout  = 3 * time.Second
	sessionTimeout   = 6 * time.Second
)

var errNewer = errors.New("a newer Yurt")

// Membership is a server's part among those that share a database. Only Lead may block.
type Membership struct {
	// Lead is run by one server at a time, until its context ends.
	Lead func(context.Context)
	// Joined is called each time this server begins to listen. Any change or message before that may be lost.
	Joined func()
	// Present is given the servers that listen, about twice a second.
	Present func([]ServerID)
	// Hear is given what another server has passed to Tell.
	Hear func(from ServerID, message []byte)
	Log  *slog.Logger
}

// Shared reports whether other servers can use this database.
func (db *DB) Shared() bool { return db.shared != nil }

// Claim checks that this server may Join a shared database. With alone, it and any other exclude each other.
// It returns the address of this machine that the database is reached from.
func (db *DB) Claim(ctx context.Context, alone bool) (own net.IP, err error) {
	db.shared.alone = alone
	conn, err := pgx.ConnectConfig(ctx, db.shared.config)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	own = net.IPv4(127, 0, 0, 1)
	if address, overTCP := conn.PgConn().Conn().LocalAddr().(*net.TCPAddr); overTCP {
		own = address.IP
	}
	return own, db.shared.claim(ctx, conn)
}

func (s *shared) claim(ctx context.Context, conn *pgx.Conn) error {
	lock := "pg_advisory_lock_shared"
	if s.alone {
		lock = "pg_advisory_lock"
	}
	// The wait is for the lock of a server that has just been killed.
	_, err := conn.Exec(ctx, fmt.Sprintf("SET lock_timeout = '2s'; SELECT %s(%d, %d)", lock, s.key, claimLock))
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "55P03" {
		return errors.New("local mode has a Nomad of its own, so it cannot share a database with another server")
	}
	return err
}

// Join takes part until ctx ends, and passes other processes' changes to the listeners.
// It outlasts any outage of the database. On SQLite the one server simply leads.
func (db *DB) Join(ctx context.Context, member Membership) error {
	if db.shared == nil {
		member.Lead(ctx)
		return nil
	}
	for complained := false; ; complained = true {
		s := &session{DB: db, Membership: member}
		err := s.run(ctx)
		if errors.Is(err, errNewer) {
			return err
		}
		if ctx.Err() == nil && (s.joined || !complained) {
			member.Log.Warn("lost the connection to the database; trying on", "error", err)
		}
		select {
		case <-time.After(rollCallInterval):
		case <-ctx.Done():
			return nil
		}
	}
}

// A session is one connection that listens and holds this server's locks. Both end with it.
type session struct {
	*DB
	Membership
	conn            *pgx.Conn
	received        receiver
	joined, leading bool
}

func (s *session) run(ctx context.Context) (err error) {
	config := s.shared.config.Copy()
	config.OnNotification = s.notified
	if s.conn, err = pgx.ConnectConfig(ctx, config); err != nil {
		return err
	}
	// The lead ends before its lock is given up.
	var lead sync.WaitGroup
	ctx, cancel := context.WithCancel(ctx)
	defer s.conn.Close(ctx)
	defer lead.Wait()
	defer cancel()

	if err := s.enter(ctx); err != nil {
		return err
	}
	s.joined = true
	s.Joined()
	begin := sync.OnceFunc(func() {
		s.Log.Info("this server now does the background work")
		lead.Go(func() { s.Lead(ctx) })
	})
	// One that takes over waits for a roll call more, so that a leader whose connection broke has stopped.
	for ready := true; err == nil; ready = s.leading {
		if err := s.rollCall(ctx); err != nil {
			return err
		}
		if ready && s.leading {
			begin()
		}
		err = s.listen(ctx)
	}
	return err
}

func (s *session) enter(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, rollCallTimeout)
	defer cancel()
	if err := s.shared.claim(ctx, s.conn); err != nil {
		return err
	}
	_, err := s.conn.Exec(ctx, fmt.Sprintf("SET idle_session_timeout = %d; LISTEN %s; SELECT pg_advisory_lock_shared(%d, %d)",
		sessionTimeout.Milliseconds(), s.shared.channel(), s.shared.key, s.shared.self))
	return err
}

// rollCall takes the lead if it is free, sees who else is there, and keeps the session alive.
func (s *session) rollCall(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, rollCallTimeout)
	defer cancel()
	var present []ServerID
	var schema int64
	err := s.conn.QueryRow(ctx, `
		SELECT CASE WHEN $1 THEN true ELSE pg_try_advisory_lock($2, $3) END,
			(SELECT max(version_id) FROM goose_db_version),
			array(SELECT objid::int FROM pg_locks
				WHERE locktype = 'advisory' AND classid = $2::oid AND objid::int >= $4
				AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))`,
		s.leading, s.shared.key, leaderLock, firstServerID).Scan(&s.leading, &schema, &present)
	if err != nil {
		return err
	}
	s.Present(present)
	return refuseNewer(schema)
}

// listen takes notifications until the next roll call is due.
func (s *session) listen(ctx context.Context) (err error) {
	until, cancel := context.WithTimeout(ctx, rollCallInterval)
	defer cancel()
	for err == nil {
		err = s.conn.PgConn().WaitForNotification(until)
	}
	if until.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (s *session) notified(_ *pgconn.PgConn, notification *pgconn.Notification) {
	from, content := s.received.add(notification.Payload)
	if content == nil || from == s.shared.self {
		return
	}
	s.notify(content.Changes)
	if content.Message != nil {
		s.Hear(from, content.Message)
	}
}
