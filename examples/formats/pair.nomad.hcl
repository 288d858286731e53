# Two copies of a service, on different nodes. Each is a model server with a GPU, and a gateway beside it.
job "pair" {
  group "serve" {
    count = 2

    constraint {
      distinct_hosts = true
    }

    network {
      port "http" {}
    }

    dynamic "task" {
      for_each = { gateway = 0, model = 1 }
      labels   = [task.key]

      content {
        driver = "raw_exec"

        config {
          command = "/bin/sh"
          args    = ["-c", "echo ${NOMAD_ALLOC_NAME} ${task.key} ${NOMAD_PORT_http}; exec sleep 600"]
        }

        resources {
          cpu    = 500
          memory = 256

          dynamic "device" {
            for_each = range(task.value)
            labels   = ["gpu"]
            content {}
          }
        }
      }
    }
  }
}
