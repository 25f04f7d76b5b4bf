yurt {
  description = "A shell in Ubuntu"
}

variable "memory" {
  description = "In MiB"
  type        = number
  default     = 1024
}

job "dev" {
  group "dev" {
    task "dev" {
      driver = "docker"

      config {
        image      = "ubuntu:24.04"
        entrypoint = ["sleep", "infinity"]
      }

      resources { memory = var.memory }
    }
  }
}
