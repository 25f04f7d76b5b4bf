// Package peer finds out which user of this machine is at the other end of a TCP connection.
package peer

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"strings"
)

// User returns the numeric ID of that user. It is empty for another machine, for
// a peer that has hung up, and on a system without Linux's /proc.
func User(conn net.Conn) string {
	far, isTCP := conn.RemoteAddr().(*net.TCPAddr)
	if !isTCP {
		return ""
	}
	near := conn.LocalAddr().(*net.TCPAddr)
	for table, form := range map[string]func(net.IP) net.IP{"/proc/net/tcp": net.IP.To4, "/proc/net/tcp6": net.IP.To16} {
		sockets, _ := os.ReadFile(table)
		// State 01 is an open connection. A closed one is listed as root's, whoever made it.
		socket := fmt.Sprintf(" %s %s 01 ", address(form(far.IP), far.Port), address(form(near.IP), near.Port))
		if _, rest, found := strings.Cut(string(sockets), socket); found {
			line, _, _ := strings.Cut(rest, "\n")
			return strings.Fields(line)[3]
		}
	}
	return ""
}

// address is an endpoint as the kernel's tables write it.
func address(ip net.IP, port int) (text string) {
	for ; len(ip) > 0; ip = ip[4:] {
		text += fmt.Sprintf("%08X", binary.NativeEndian.Uint32(ip))
	}
	return fmt.Sprintf("%s:%04X", text, port)
}
