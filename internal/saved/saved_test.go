package saved

import "testing"

func TestText(t *testing.T) {
	for rule, tc := range map[string]struct {
		data, want string
		refused    bool
	}{
		"plain":                 {data: "é\r\n", want: "é\r\n"},
		"empty":                 {},
		"UTF-8 with a mark":     {data: "\ufeffé", want: "é"},
		"UTF-16, little-endian": {data: "\xff\xfe\xe9\x00", want: "é"},
		"UTF-16, big-endian":    {data: "\xfe\xff\x00\xe9", want: "é"},
		"Latin-1":               {data: "caf\xe9", refused: true},
		"Latin-1 after a mark":  {data: "\ufeffcaf\xe9 noir", refused: true},
	} {
		if got, err := Text([]byte(tc.data)); got != tc.want || (err != nil) != tc.refused {
			t.Errorf("%s: Text(%q) = %q, %v; want %q", rule, tc.data, got, err, tc.want)
		}
	}
}
