yurt {
  description = "Ubuntu with git and build tools, and a home that persists"

  startup = <<-EOT
    set -e
    if [ -n "$YURT_VAR_repo" ] && [ ! -d src ]; then
      git clone -- "$YURT_VAR_repo" src
    fi
  EOT

  parameter "release" {
    label   = "Ubuntu release"
    options = ["24.04", "22.04"]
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

variable "release" {
  type    = string
  default = "24.04"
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

job "ubuntu" {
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
        image      = "buildpack-deps:${var.release}"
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
