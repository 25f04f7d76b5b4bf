variable "name" { type = string }
variable "home" { type = string }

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

    task "dev" {
      driver = "raw_exec"
      config {
        command = "/bin/sleep"
        args    = ["2147483647"]
      }
      env { HOME = var.home }
      resources { memory = 128 }
    }
  }
}
