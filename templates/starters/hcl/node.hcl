yurt {
  description = "Node.js, with a link to the development server on port 3000"

  startup = <<-EOT
    set -e
    if [ -n "$YURT_VAR_repo" ] && [ ! -d src ]; then
      git clone -- "$YURT_VAR_repo" src
    fi
  EOT

  app "web" {
    label = "Development server"
    port  = 3000
  }

  parameter "node" {
    label   = "Node.js version"
    options = ["24", "22"]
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

variable "node" {
  type    = string
  default = "24"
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

job "node" {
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
        image      = "node:${var.node}"
        entrypoint = ["sleep", "infinity"]
      }

      volume_mount {
        volume      = "home"
        destination = "/root"
      }

      env {
        NPM_CONFIG_PREFIX = "/root/.local"
      }

      resources {
        cpu    = var.cpu
        memory = var.memory
      }
    }
  }
}
