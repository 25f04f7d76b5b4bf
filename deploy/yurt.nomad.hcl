# Runs Yurt on the cluster that it manages, behind a proxy that does TLS.
# docs/operations.md has the commands that make its volume and grant its rights.

variable "archive" {
  description = "URL from which nodes download the archive that `make dist` wrote"
  type        = string
}

variable "sha256" {
  description = "The archive's checksum, from SHA256SUMS"
  type        = string
}

variable "url" {
  description = "Where people reach Yurt, such as https://yurt.example.com"
  type        = string
}

variable "trusted_proxies" {
  description = "Addresses and ranges of the proxies, separated by commas"
  type        = string
}

variable "port" {
  type    = number
  default = 7420
}

variable "settings" {
  description = "More YURT_* variables. They are visible in the job, so put secrets in the Nomad variable nomad/jobs/yurt."
  type        = map(string)
  default     = {}
}

# Keep this job out of the namespaces of spaces, where Yurt and its templates' authors have rights.
job "yurt" {
  group "yurt" {
    network {
      port "http" {
        static = var.port
      }
    }

    volume "data" {
      type            = "host"
      source          = "yurt"
      access_mode     = "single-node-single-writer"
      attachment_mode = "file-system"
    }

    service {
      name     = "yurt"
      provider = "nomad"
      port     = "http"

      check {
        type     = "http"
        path     = "/readyz"
        interval = "5s"
        timeout  = "2s"
      }
    }

    task "server" {
      driver       = "exec"
      kill_signal  = "SIGTERM"
      kill_timeout = "30s"

      artifact {
        source      = "${var.archive}//*"
        destination = "local/yurt"
        options {
          checksum = "sha256:${var.sha256}"
        }
      }

      config {
        command = "local/yurt/yurt"
        args    = ["server"]
      }

      # The task's own identity is its Nomad token, so there is none to store or renew.
      identity {
        env = true
      }

      env = merge({
        NOMAD_ADDR           = "unix://$${NOMAD_SECRETS_DIR}/api.sock"
        YURT_DATA_DIR        = "/data"
        YURT_LISTEN          = "$${NOMAD_ADDR_http}"
        YURT_LOG_FORMAT      = "json"
        YURT_NAMESPACE       = "spaces"
        YURT_TRUSTED_PROXIES = var.trusted_proxies
        YURT_URL             = var.url
      }, var.settings)

      template {
        destination = "secrets/env"
        env         = true
        data        = <<-EOT
          {{ if nomadVarExists "nomad/jobs/yurt" }}{{ with nomadVar "nomad/jobs/yurt" }}{{ range .Tuples }}
          {{ .K }}={{ .V | toJSON }}
          {{ end }}{{ end }}{{ end }}
        EOT
      }

      volume_mount {
        volume      = "data"
        destination = "/data"
      }

      resources {
        cpu    = 500
        memory = 512
      }
    }
  }
}
