package console

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

const longestInput = 1 << 20

// ErrCancelled is a question that was answered with no, or not at all.
var ErrCancelled = errors.New("cancelled; nothing was changed")

// Interactive reports whether someone is there to answer questions.
func (c *Console) Interactive() bool { return isTerminal(c.In) && isTerminal(c.Err) }

// Ask reads one line.
func (c *Console) Ask(prompt string) (string, error) {
	fmt.Fprint(c.Err, paint(c.Err, Bold, clean(prompt)))
	// Unbuffered, so that lines typed ahead are left for the next prompt.
	var line []byte
	for next := make([]byte, 1); ; line = append(line, next[0]) {
		if _, err := io.ReadFull(c.In, next); err != nil {
			fmt.Fprintln(c.Err)
			return "", ErrCancelled
		}
		if next[0] == '\n' {
			return strings.TrimSuffix(string(line), "\r"), nil
		}
	}
}

// Confirm states what is about to happen, as in "this erases the disk", and asks
// whether to go on. Without a terminal it refuses, and names the --yes flag.
func (c *Console) Confirm(yes bool, consequence string) error {
	if yes {
		return nil
	}
	if !c.Interactive() {
		return fmt.Errorf("%s\nThere is no terminal to confirm on; add --yes", consequence)
	}
	c.Warnf("%s", consequence)
	answer, err := c.Ask("Go on? [y/N] ")
	if err != nil || !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return ErrCancelled
	}
	return nil
}

// Secret reads a value that must not be seen: at a hidden prompt on a terminal, and
// otherwise all of standard input but for one final line end.
func (c *Console) Secret(prompt string) (string, error) {
	var value []byte
	var err error
	if fd, is := Terminal(c.In); is {
		fmt.Fprint(c.Err, paint(c.Err, Bold, clean(prompt)))
		value, err = term.ReadPassword(fd)
		fmt.Fprintln(c.Err)
	} else {
		value, err = c.ReadAll()
	}
	if err == nil && !utf8.Valid(value) {
		err = errors.New("the input is not UTF-8 text")
	}
	text := strings.TrimPrefix(string(value), "\ufeff")
	if line, ended := strings.CutSuffix(text, "\n"); ended {
		text = strings.TrimSuffix(line, "\r")
	}
	return text, err
}

// ReadAll reads standard input, up to a limit.
func (c *Console) ReadAll() ([]byte, error) {
	input, err := io.ReadAll(io.LimitReader(c.In, longestInput+1))
	if len(input) > longestInput {
		return nil, fmt.Errorf("the input is larger than the limit of %d MiB", longestInput>>20)
	}
	return input, err
}
