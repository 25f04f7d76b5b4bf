package console

import (
	"strings"
	"testing"
	"testing/iotest"
)

func TestTextCannotCarryEscapes(t *testing.T) {
	var out strings.Builder
	c := &Console{Out: &out, Err: &out}
	const text = "a\x1b]0;title\a\x1b[31m\u009b\rb\nc"
	Table(c, []string{text, "longer"}, "", []string{"NAME", "N"}, func(name string) Row { return Row{name, 1} })
	c.Fields(Row{"Why", text}, Row{"Empty", ""})
	c.Errorf("%s", text)
	if err := c.JSON("\u009b"); err != nil {
		t.Fatal(err)
	}
	if want := "NAME    N\nab …    1\nlonger  1\nWhy  ab\n     c\nerror: ab\nc\n\"\\u009b\"\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestTypingEscapes(t *testing.T) {
	for keys, want := range map[string]string{
		"ls ~.x\r": "ls ~.x\r", "ls\r~.lost": "ls\r", "~/bin\r": "~/bin\r", "~~.": "~.", "~\r~.lost": "~\r",
	} {
		var whole, slowly strings.Builder
		Type(&whole, strings.NewReader(keys))
		Type(&slowly, iotest.OneByteReader(strings.NewReader(keys)))
		if whole.String() != want || slowly.String() != want {
			t.Errorf("%q typed %q and %q, want %q", keys, whole.String(), slowly.String(), want)
		}
	}
}
