package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

const (
	chunk, chunksPerRound = 1 << 20, 64
	streamRounds          = 15
	keystrokes            = 2000
)

// throughput times a function that moves one chunk.
func throughput(b *testing.B, move func([]byte) (int, error)) figure {
	buffer := make([]byte, chunk)
	return perSecond(chunk*chunksPerRound/1e6, "MB", repeat(streamRounds, func() {
		for range chunksPerRound {
			must(move(buffer))(b)
		}
	}))
}

func sendRate(b *testing.B, port string) figure {
	conn := dialPort(b, port)
	defer conn.Close()
	return throughput(b, conn.Write)
}

func receiveRate(b *testing.B, from io.Reader) figure {
	return throughput(b, func(buffer []byte) (int, error) { return io.ReadFull(from, buffer) })
}

func serveSink(b *testing.B) (port string) {
	return serveTCP(b, func(conn net.Conn) {
		_, _ = io.CopyBuffer(struct{ io.Writer }{io.Discard}, struct{ io.Reader }{conn}, make([]byte, chunk))
	})
}

func benchLoopback(b *testing.B, t *table) {
	t.add(row{measure: "The yardstick: plain loopback", figure: sendRate(b, serveSink(b)), target: "set for 3,600 MB/s"})
}

func benchForward(b *testing.B, t *table) {
	me := sharedServer(b).Admin
	space, _ := bareSpace(b, me)
	sink := serveSink(b)
	source := serveTCP(b, func(conn net.Conn) { _, _ = io.CopyBuffer(struct{ io.Writer }{conn}, endless{}, make([]byte, chunk)) })
	_, reversed := reverseTo(b, me, space, sink)
	loopback := sendRate(b, sink)
	t.add(row{"Port forward, to the space", sendRate(b, forwardTo(b, me, space, sink)), "loopback", loopback, "560 MB/s", "106 MB/s"})
	conn := dialPort(b, forwardTo(b, me, space, source))
	t.add(row{"Port forward, from the space", receiveRate(b, conn), "loopback", loopback, "560 MB/s", "280 MB/s"})
	conn.Close()
	t.add(row{"Reverse forward", sendRate(b, reversed), "loopback", loopback, "560 MB/s", ""})
}

func benchApp(b *testing.B, t *table) {
	me := sharedServer(b).Admin
	_, port := spaceWithApp(b, me)
	token, body := []string{"Yurt-Token", me.Token}, strings.Repeat("x", chunk*chunksPerRound)
	add := func(measure, target string, at func(url string) figure) {
		t.add(row{measure, at(port.URL), "loopback", at(fmt.Sprintf("http://127.0.0.1:%d/", port.Port)), target, ""})
	}
	add("An app's URL, to the space", "560 MB/s", func(url string) figure {
		return perSecond(float64(len(body))/1e6, "MB", repeat(streamRounds, func() {
			wantStatus(b, 200, "PUT", url+"sink", strings.NewReader(body), token...)
		}))
	})
	add("An app's URL, from the space", "560 MB/s", func(url string) figure { return receiveRate(b, wantGet(b, 200, url+"source", token...)) })
	add("An app's URL, a small request", "", func(url string) figure {
		return inMilliseconds(repeat(500, func() { wantGet(b, 200, url, token...).Text(b) }))
	})
}

const largeFile = 256e6

// benchCopy includes starting the program.
func benchCopy(b *testing.B, t *table) {
	me := sharedServer(b).Admin
	space, _ := bareSpace(b, me)
	add := func(what, target string, files, size int, as func([]time.Duration) figure) {
		var contents []string
		for i := range files {
			contents = append(contents, fmt.Sprintf("%d/%d", i%100, i), strings.Repeat("x", size))
		}
		here, there, back := folderOf(b, contents...)+"/.", fmt.Sprint(space, ":", files), b.TempDir()
		local := as(repeat(3, func() { check(b, exec.Command("cp", "-R", here, back).Run()) }))
		for _, way := range [][3]string{{"to", here, there}, {"from", there + "/.", back}} {
			times := repeat(3, func() { me.CLI(b, "cp", way[1], way[2]) })
			t.add(row{fmt.Sprintf("`yurt cp`, %s, %s the space", what, way[0]), as(times), "`cp`", local, target, ""})
		}
	}
	add("256 MB", "560 MB/s", 1, largeFile, func(times []time.Duration) figure { return perSecond(largeFile/1e6, "MB", times) })
	add("5,000 files of 2 kB", "", 5000, 2e3, inMilliseconds)
}

func benchEcho(b *testing.B, t *table) {
	me, key := sharedServer(b).Admin, []byte{'x'}
	space, _ := bareSpace(b, me)
	conn := dialPort(b, serveTCP(b, func(conn net.Conn) { _, _ = io.Copy(conn, conn) }))
	defer conn.Close()
	overLoopback := func() {
		must(conn.Write(key))(b)
		must(conn.Read(key))(b)
	}
	inTerminal := echoingTerminal(b, me, space)
	t.add(row{"Keystroke echo", inMilliseconds(repeat(keystrokes, inTerminal)), "loopback", inMilliseconds(repeat(keystrokes, overLoopback)), "0.2 ms", "0.27 ms"})

	// Keys come at a fixed pace, or those that a copy holds up would count for less than the others.
	typed := func(echo func()) figure {
		times, pace := timings{}, time.Tick(10*time.Millisecond)
		for range 300 {
			<-pace
			times.measure("", echo)
		}
		return inMilliseconds(times[""])
	}
	here := folderOf(b, "large", strings.Repeat("x", largeFile)) + "/large"
	me.CLI(b, "cp", here, space+":large")
	for _, way := range [][3]string{{"to", here, space + ":large"}, {"from", space + ":large", here}} {
		stop := continually(b, func() error { return me.Command(b, "cp", way[1], way[2]).Run() })
		t.add(row{"Keystroke echo during a copy " + way[0] + " the space", typed(inTerminal), "loopback", typed(overLoopback), "5 ms", ""})
		stop()
	}
}

// echoingTerminal returns a function that types a key in a space and waits for its echo.
func echoingTerminal(b *testing.B, me *user, space string) func() {
	stream := must(me.Stream(b.Context(), space, protocol.Request{Kind: protocol.KindTerminal, Cols: 80, Rows: 24}))(b)
	b.Cleanup(func() { stream.Close() })
	terminal, frames := protocol.NewTerminal(stream), protocol.NewFrameReader(stream)
	next := func() string {
		_, payload, err := frames.Next()
		check(b, err)
		return string(payload)
	}
	must(io.WriteString(terminal, "stty raw -echo; echo go-$?; exec cat\n"))(b)
	for seen := ""; !strings.HasSuffix(seen, "go-0\n"); {
		seen += next()
	}
	return func() {
		must(io.WriteString(terminal, "x"))(b)
		next()
	}
}

// continually repeats a step in the background. stop waits for the one under way.
func continually(b *testing.B, step func() error) (stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	var loop sync.WaitGroup
	loop.Go(func() {
		for ctx.Err() == nil {
			if err := step(); err != nil && ctx.Err() == nil {
				b.Error(err)
				return
			}
		}
	})
	b.Cleanup(loop.Wait)
	return func() {
		cancel()
		loop.Wait()
	}
}
