package console

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	frameInterval = 100 * time.Millisecond
	eraseLine     = "\r\x1b[K"
	barWidth      = 20
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// Animate keeps one line of a terminal up to date until stop erases it. Elsewhere it does nothing.
func (c *Console) Animate(line func(elapsed time.Duration) string) (stop func()) {
	if !drawable(c.Err) {
		return func() {}
	}
	done, began, ticker := make(chan struct{}), time.Now(), time.NewTicker(frameInterval)
	go func() {
		for frame := 0; ; frame++ {
			text := []rune(string(spinner[frame%len(spinner)]) + " " + firstLine(clean(line(time.Since(began)))))
			width, _ := c.Size()
			fmt.Fprint(c.Err, eraseLine+string(text[:min(len(text), width-1)])) // a line that wraps cannot be erased
			select {
			case <-ticker.C:
			case <-done:
				return
			}
		}
	}()
	return func() {
		done <- struct{}{}
		ticker.Stop()
		fmt.Fprint(c.Err, eraseLine)
	}
}

// Steps reports the stages of a wait: a line for each, and on a terminal a spinner for the current one.
type Steps struct {
	console *Console
	current string
	finish  func()
}

// Steps starts a report, which the caller ends with Done.
func (c *Console) Steps() *Steps { return &Steps{console: c} }

// Show makes text the current stage.
func (s *Steps) Show(text string) {
	if text == s.current || text == "" {
		return
	}
	s.Done()
	s.current = text
	if !drawable(s.console.Err) {
		s.console.Notef("%s", text)
		return
	}
	stop := s.console.Animate(func(elapsed time.Duration) string {
		return fmt.Sprintf("%s (%s)", text, elapsed.Truncate(time.Second))
	})
	s.finish = func() {
		stop()
		s.console.Notef("· %s", text)
	}
}

// Done ends the current stage.
func (s *Steps) Done() {
	if s.finish != nil {
		s.finish()
	}
	s.finish = nil
}

// Bar draws how many of some bytes have been moved.
func Bar(done, total int64, elapsed time.Duration) string {
	filled := int(min(done, total) * barWidth / max(total, 1))
	rate := float64(done) / max(elapsed, frameInterval).Seconds()
	return fmt.Sprintf("%s%s %s of %s, %s/s", strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled),
		humanize.Bytes(uint64(done)), humanize.Bytes(uint64(total)), humanize.Bytes(uint64(rate)))
}
