variable "name" { type = string }
variable "home" { type = string }
variable "network" { default = "host" }
variable "image" { default = "buildpack-deps:trixie-scm" }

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

    volume "home" {
      type            = "host"
      source          = var.home
      access_mode     = "single-node-single-writer"
      attachment_mode = "file-system"
    }
    volume "agent" {
      type      = "host"
      source    = "yurt-agent"
      read_only = true
    }

    task "dev" {
      driver = "docker"
      config {
        image        = var.image
        entrypoint   = ["sh", "-c", "trap exit INT TERM; sleep 2147483647 & wait"]
        network_mode = var.network
      }
      volume_mount {
        volume      = "home"
        destination = "/root"
      }
      volume_mount {
        volume      = "agent"
        destination = "/yurt"
      }
      resources { memory = 128 }
    }
  }
}
