variable "name" { type = string }
variable "home" { type = string }
variable "network" { default = "host" }

job "space" {
  id = var.name

  group "dev" {
    update { max_parallel = 0 }
    restart {
      attempts = 0
      mode     = "fail"
    }
    reschedule {
      attempts  = 0
      unlimited = false
    }
    network { mode = var.network }

    volume "home" {
      type            = "csi"
      source          = var.home
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }
    volume "usr" {
      type      = "host"
      source    = "usr"
      read_only = true
    }
    volume "agent" {
      type      = "host"
      source    = "yurt-agent"
      read_only = true
    }

    task "dev" {
      driver = "exec"
      user   = "nobody"
      config {
        command  = "/usr/bin/bash"
        args     = ["-c", "trap exit INT TERM; sleep 2147483647 & wait"]
        cap_drop = ["all"]
      }
      volume_mount {
        volume      = "home"
        destination = "/home/dev"
      }
      volume_mount {
        volume      = "usr"
        destination = "/usr"
      }
      volume_mount {
        volume      = "agent"
        destination = "/yurt"
      }
      resources { memory = 128 }
    }
  }
}
