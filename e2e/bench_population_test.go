package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

// population is a server with many people and spaces. The spaces are copies of a few that
// were made through the API, written straight to the database, which takes seconds rather than minutes.
type population struct {
	*yurtServer
	db        *model.DB
	originals []*model.Space // one of each template
	launch    *model.Launch
	people    []*user
	owners    []string // their IDs
	spaces    []*model.Space
}

const populatedTemplate = `
variable "branch" { default = "main" }
variable "memory" { default = 2048 }
volume "home" { type = "host" }`

func populate(b *testing.B, nomadAddress, nomadToken string, people int) *population {
	s := startServer(b, serverOptions{Env: []string{"NOMAD_ADDR=" + nomadAddress, "NOMAD_TOKEN=" + nomadToken}})
	p, ctx := &population{yurtServer: s}, b.Context()
	p.db = s.OpenDB(b)
	for range 4 {
		template := s.Admin.NewTemplate(b, rawTemplate(populatedTemplate, "meta { branch = var.branch }"))
		space := must(s.Admin.Create(ctx, wire.NewSpace{Name: unique("z"), Template: template, Start: new(false)}, client.UntilSettled))(b)
		p.originals = append(p.originals, must(p.db.Read(ctx).Space(space.ID))(b))
	}
	p.launch = must(p.db.Read(ctx).Launch(p.originals[0].ID))(b)
	for i := range people {
		// These have no password, whose hashing would take longer than all else.
		name := must(s.Admin.CreateUser(ctx, wire.NewUser{Username: fmt.Sprint("person-", i), Service: true}))(b).Username
		token := must(s.Admin.CreateToken(ctx, wire.NewToken{Name: "bench", User: name}))(b)
		p.people = append(p.people, &user{Client: &client.Client{URL: s.URL, Token: token.Secret}, Name: name, server: s})
		p.owners = append(p.owners, must(p.db.Read(ctx).UserNamed(name))(b).ID)
	}
	return p
}

// grow adds spaces until there are so many, and leaves the server stopped. Each goes to the next person in turn.
func (p *population) grow(b *testing.B, size int, adjust func(*model.Space)) {
	p.Signal(b, syscall.SIGTERM)
	had := len(p.spaces)
	for i := had; i < size; i++ {
		space := *p.originals[rand.N(len(p.originals))]
		space.ID, space.Name, space.OwnerID = model.NewID(), fmt.Sprintf("space-%05d", i), &p.owners[i%len(p.owners)]
		adjust(&space)
		p.spaces = append(p.spaces, &space)
	}
	for some := range slices.Chunk(p.spaces[had:], 500) {
		check(b, p.db.Change(b.Context(), model.Observer, func(tx *model.Tx) (err error) {
			for _, space := range some {
				err = cmp.Or(err, p.store(tx, space))
			}
			return err
		}))
	}
}

func (p *population) store(tx *model.Tx, space *model.Space) error {
	volume, launch := space.Volumes[0], *p.launch
	volume.ID, volume.Source, volume.OwnerID = model.NewID(), "vol-"+space.ID, space.OwnerID
	launch.SpaceID, launch.Run, space.Volumes = space.ID, space.Run, nil
	return cmp.Or(tx.AddSpace(space), tx.AddVolume(&volume), tx.SetVolumes(space, []model.Volume{volume}), tx.SaveLaunch(&launch))
}

// keepChanging edits twenty spaces a second, until stop.
func (p *population) keepChanging(b *testing.B) (stop func()) {
	pace := time.Tick(50 * time.Millisecond)
	return continually(b, func() error {
		<-pace
		_, err := p.Admin.Edit(b.Context(), anyOf(p.spaces).ID, wire.SpaceEdit{Description: new(unique("note"))})
		return err
	})
}

func anyOf[T any](items []T) T { return items[rand.N(len(items))] }
