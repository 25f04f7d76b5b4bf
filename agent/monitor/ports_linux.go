package monitor

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// MayHold reports whether one of the space's processes listens on a port.
func (m *Monitor) MayHold(port int) bool { return slices.Contains(m.ports(m.processes), port) }

// ports walks the processes' descriptors only when a new listener has appeared.
func (m *Monitor) ports(pids func() []int) (ports []int) {
	held := sync.OnceValue(func() map[string]bool { return socketsOf(pids()) })
	owned := map[string]bool{}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		for inode, port := range listeners(table) {
			isOurs, known := m.owned[inode]
			if owned[inode] = isOurs || !known && held()[inode]; owned[inode] {
				ports = append(ports, port)
			}
		}
	}
	m.owned = owned
	slices.Sort(ports)
	return slices.Compact(ports)
}

// listeners returns, by inode, the listening ports that loopback reaches.
func listeners(table string) map[string]int {
	const addressField, stateField, inodeField, listening = 1, 3, 9, "0A"
	file, err := os.Open(table)
	if err != nil {
		return nil
	}
	defer file.Close()
	ports := map[string]int{}
	lines := bufio.NewScanner(file)
	for lines.Scan(); lines.Scan(); { // the first line is the heading
		fields := strings.Fields(lines.Text())
		if len(fields) <= inodeField || fields[stateField] != listening {
			break // the kernel lists listeners first, and the rest may be very long
		}
		if port, ok := localPort(fields[addressField]); ok {
			ports[fields[inodeField]] = port
		}
	}
	return ports
}

// localPort reads an address such as 0100007F:1F90, whose words are in the machine's byte order.
func localPort(address string) (port int, reachable bool) {
	hexHost, hexPort, _ := strings.Cut(address, ":")
	words, _ := hex.DecodeString(hexHost)
	var ip net.IP
	for ; len(words) >= 4; words = words[4:] {
		ip = binary.NativeEndian.AppendUint32(ip, binary.BigEndian.Uint32(words))
	}
	n, err := strconv.ParseUint(hexPort, 16, 16)
	return int(n), err == nil && (ip.IsUnspecified() || ip.Equal(net.IPv4(127, 0, 0, 1)) || ip.Equal(net.IPv6loopback))
}

// socketsOf leaves out the agent's own, which lead back to the user's machine.
func socketsOf(pids []int) map[string]bool {
	inodes := map[string]bool{}
	for _, pid := range pids {
		if pid == os.Getpid() {
			continue
		}
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor) // it may have been closed since
			if inode, ok := strings.CutPrefix(target, "socket:["); ok {
				inodes[strings.TrimSuffix(inode, "]")] = true
			}
		}
	}
	return inodes
}
