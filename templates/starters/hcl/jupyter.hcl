yurt {
  description = "Python with JupyterLab, in a virtual environment that persists"

  prepare = <<-EOT
    set -e
    python -m venv .venv
    .venv/bin/pip install jupyterlab
  EOT

  startup = <<-EOT
    set -e
    if [ -n "$YURT_VAR_repo" ] && [ ! -d src ]; then
      git clone -- "$YURT_VAR_repo" src
    fi
  EOT

  # Jupyter listens on loopback only, and Yurt signs people in, so it needs no token.
  app "jupyter" {
    label   = "JupyterLab"
    port    = 8888
    health  = "/api"
    command = "exec .venv/bin/jupyter-lab --allow-root --no-browser --ip=127.0.0.1 --port=8888 --IdentityProvider.token= --ServerApp.allow_remote_access=True"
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
  default = 4096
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

job "jupyter" {
  group "dev" {
    volume "home" {
      type            = "csi"
      source          = "home"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    task "dev" {
      driver = "docker"

      config {
        image      = "python:3.13"
        entrypoint = ["sleep", "infinity"]
      }

      volume_mount {
        volume      = "home"
        destination = "/root"
      }

      resources {
        cpu    = var.cpu
        memory = var.memory
      }
    }
  }
}
