package apps

import (
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/yurt-spaces/yurt/model"
)

const highestPort = 1<<16 - 1

// Address is one port of one space. Each has an origin of its own.
type Address struct {
	SpaceID string
	Port    int
}

// String is the first label of the address's host name.
func (a Address) String() string { return strconv.Itoa(a.Port) + "-" + a.SpaceID }

var label = regexp.MustCompile(fmt.Sprintf(`^([1-9]\d{0,4})-([a-z0-9]{%d})$`, model.IDLength))

// ParseAddress is the inverse of String.
func ParseAddress(text string) (Address, error) {
	if parts := label.FindStringSubmatch(text); parts != nil {
		if port, _ := strconv.Atoi(parts[1]); port <= highestPort {
			return Address{parts[2], port}, nil
		}
	}
	return Address{}, model.NotFound("app", text)
}

// Domain is where apps are served. The zero Domain serves none.
type Domain struct {
	Scheme string
	Host   string // the parent of every app's host name, with a port unless it is the scheme's own
}

// Origin returns the URL of an app with no path, or "" from the zero Domain.
func (d Domain) Origin(address Address) string {
	if d.Host == "" {
		return ""
	}
	return d.Scheme + "://" + address.String() + "." + d.Host
}

// Label returns what comes before the domain in a request's host, if the host lies under it.
func (d Domain) Label(host string) (label string, under bool) {
	name := func(host string) string {
		return strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
	}
	label, under = strings.CutSuffix(name(host), "."+name(d.Host))
	return label, under && d.Host != ""
}
