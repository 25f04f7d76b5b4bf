yurt {
  description = "An app with a PostgreSQL of its own on localhost, whose data persists"

  startup = <<-EOT
    set -e
    if [ -n "$YURT_VAR_repo" ] && [ ! -d src ]; then
      git clone -- "$YURT_VAR_repo" src
    fi
  EOT

  app "web" {
    label = "App"
    port  = 8080
  }

  parameter "cpu" {
    label = "CPU (MHz)"
    min   = 100
  }
  parameter "memory" {
    label = "Memory (MiB)"
    min   = 256
  }
  parameter "disk" {
    label = "Disk (GiB)"
    min   = 1
  }
  parameter "repo" {
    label = "Repository"
  }

  preset "large" {
    description = "For big builds"
    values      = { cpu = 4000, memory = 8192, disk = 50 }
  }
}

variable "repo" {
  type        = string
  default     = ""
  description = "A git URL, cloned into ~/src at the first start."
}

variable "cpu" {
  type    = number
  default = 1000
}

variable "memory" {
  type    = number
  default = 2048
}

variable "disk" {
  type        = number
  default     = 10
  description = "The size of the home folder, which outlives a stop."
}

volume "home" {
  type         = "csi"
  plugin_id    = "csi"
  capacity_min = "${var.disk}GiB"

  capability {
    access_mode     = "single-node-writer"
    attachment_mode = "file-system"
  }
}

volume "database" {
  type         = "csi"
  plugin_id    = "csi"
  capacity_min = "5GiB"

  capability {
    access_mode     = "single-node-writer"
    attachment_mode = "file-system"
  }
}

job "postgres-app" {
  group "dev" {
    # The tasks share one network, which no other space is on.
    network {
      mode = "bridge"
    }

    volume "database" {
      type            = "csi"
      source          = "database"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    volume "home" {
      type            = "csi"
      source          = "home"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    task "dev" {
      driver = "docker"

      config {
        image      = "buildpack-deps:24.04"
        entrypoint = ["sleep", "infinity"]
      }

      volume_mount {
        volume      = "home"
        destination = "/root"
      }

      env {
        DATABASE_URL = "postgres://app@127.0.0.1:5432/app"
      }

      resources {
        cpu    = var.cpu
        memory = var.memory
      }
    }

    task "postgres" {
      driver = "docker"

      lifecycle {
        hook    = "prestart"
        sidecar = true
      }

      # It listens on the space's loopback only, so it needs no password.
      config {
        image = "postgres:17"
        args  = ["-c", "listen_addresses=127.0.0.1"]
      }

      env {
        POSTGRES_USER             = "app"
        POSTGRES_HOST_AUTH_METHOD = "trust"
        PGDATA                    = "/data/postgres"
      }

      volume_mount {
        volume      = "database"
        destination = "/data"
      }

      resources {
        cpu    = 200
        memory = 512
      }

      # SIGINT is PostgreSQL's quick, clean shutdown.
      kill_signal  = "SIGINT"
      kill_timeout = "30s"
    }
  }
}
