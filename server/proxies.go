package server

import (
	"fmt"
	"net"
	"net/netip"
	"strings"

	"github.com/labstack/echo/v4"
)

// clientAddress returns how to tell where a request came from: the nearest hop that is no trusted proxy.
func (c Config) clientAddress() (echo.IPExtractor, error) {
	// Unless told otherwise, echo trusts every private address, and so every space.
	trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, proxy := range c.TrustedProxies {
		proxy = strings.TrimSpace(proxy)
		if address, err := netip.ParseAddr(proxy); err == nil {
			proxy = netip.PrefixFrom(address, address.BitLen()).String()
		}
		_, network, err := net.ParseCIDR(proxy)
		if err != nil {
			return nil, fmt.Errorf("--trusted-proxies takes addresses and ranges, such as 10.0.0.5 or 10.0.0.0/24; got %q", proxy)
		}
		trust = append(trust, echo.TrustIPRange(network))
	}
	return echo.ExtractIPFromXFFHeader(trust...), nil
}
