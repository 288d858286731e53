# One GH200, else two H100s. Try: allot plan --fleet examples/fleet.yaml examples/formats/fallback.nomad.hcl
variable "pair" {
  type    = number
  default = 2
}

job "fallback" {
  type = "batch"

  task "train" {
    driver = "raw_exec"

    config {
      command = "/bin/sh"
      args    = ["-c", "echo $NOMAD_TASK_NAME has $CUDA_VISIBLE_DEVICES on ${node.unique.name}"]
    }

    resources {
      device "nvidia/gpu" {
        first_available {
          attribute = "${device.model}"
          value     = "GH200"
        }
        first_available {
          count     = var.pair
          attribute = "${device.model}"
          value     = "H100"
        }
      }
    }
  }
}
