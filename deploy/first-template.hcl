# A template that needs only Docker on the nodes. Each space's home is a folder on the node where it first ran.

volume "home" {
  type      = "host"
  plugin_id = "mkdir"
}

job "first" {
  group "dev" {
    volume "home" {
      type   = "host"
      source = "home"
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

      resources {
        cpu    = 500
        memory = 1024
      }
    }
  }
}
