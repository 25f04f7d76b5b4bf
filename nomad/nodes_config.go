package nomad

import (
	"context"
	"slices"
	"strings"
	"text/template"

	"github.com/hashicorp/nomad/api"
)

var clientConfig = template.Must(template.New("").Parse(`# Save this as /etc/nomad.d/client.hcl on the new machine, then run as root:
#   nomad agent -config /etc/nomad.d
data_dir   = "/var/lib/nomad"
region     = {{printf "%q" .Region}}
datacenter = {{printf "%q" .Datacenter}}

client {
  enabled   = true
  node_pool = {{printf "%q" .Pool}}

  server_join {
{{- if .Loopback}}
    # Nomad's servers advertise loopback, so no other machine can join them.
{{- end}}
    retry_join = [{{range $i, $server := .Servers}}{{if $i}}, {{end}}{{printf "%q" $server}}{{end}}]
  }
}
{{- if .ACLs}}

acl {
  enabled = true
}
{{- end}}
{{if .TLS}}
# Beside the key of the cluster's authority, make these files with:
#   nomad tls cert create -client -region {{printf "%q" .Region}}
tls {
  http                   = true
  rpc                    = true
  verify_server_hostname = true
  ca_file                = "/etc/nomad.d/nomad-agent-ca.pem"
  cert_file              = {{printf "/etc/nomad.d/%s-client-nomad.pem" .Region | printf "%q"}}
  key_file               = {{printf "/etc/nomad.d/%s-client-nomad-key.pem" .Region | printf "%q"}}
}
{{else}}
# If the other nodes have a tls block, this one needs it too.
{{end}}`))

// ClientConfig returns the configuration with which a Nomad client joins this cluster. It holds no secret.
func (c *Client) ClientConfig(ctx context.Context, pool, datacenter string) (string, error) {
	servers, region, err := c.servers(ctx)
	if err != nil {
		return "", err
	}
	token, err := read(ctx, "", c.calls.ACLTokens().Self)
	if err != nil && !IsRefusal(err) {
		return "", err
	}
	var text strings.Builder
	err = clientConfig.Execute(&text, map[string]any{
		"Pool": pool, "Datacenter": datacenter, "Region": region, "Servers": servers,
		"Loopback": slices.ContainsFunc(servers, func(server string) bool { return strings.HasPrefix(server, "127.") }),
		"ACLs":     !says(err, "ACL support disabled") && valueOf(token).AccessorID != "acls-disabled",
		"TLS":      strings.HasPrefix(c.calls.Address(), "https:"),
	})
	return text.String(), err
}

// servers returns the RPC addresses of Nomad's servers, and their region. It takes no right,
// whereas asking an agent for its region would take one to read all of its configuration.
func (c *Client) servers(ctx context.Context) (servers []string, region string, err error) {
	sorted := func(path, region string) ([]string, error) {
		return read(ctx, "", func(options *api.QueryOptions) (list []string, meta *api.QueryMeta, err error) {
			options.Region = region
			meta, err = c.calls.Raw().Query(path, &list, options)
			return slices.Sorted(slices.Values(list)), meta, err
		})
	}
	if servers, err = sorted("/v1/status/peers", ""); err != nil {
		return nil, "", err
	}
	regions, err := sorted("/v1/regions", "")
	for _, region := range regions {
		// One that does not answer is another.
		if theirs, _ := sorted("/v1/status/peers", region); slices.Equal(theirs, servers) {
			return servers, region, nil
		}
	}
	return servers, api.GlobalRegion, err
}
