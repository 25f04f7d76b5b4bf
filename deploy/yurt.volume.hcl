# The data folder of yurt.nomad.hcl, for `nomad volume create`.
type      = "host"
name      = "yurt"
plugin_id = "mkdir"

capability {
  access_mode     = "single-node-single-writer"
  attachment_mode = "file-system"
}

# The exec driver runs tasks as nobody.
parameters {
  uid = "65534"
  gid = "65534"
}
