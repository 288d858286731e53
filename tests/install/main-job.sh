#!/bin/sh
# Checks that an installed allot, which is on the PATH, does its main job. Needs nothing but a POSIX shell.
set -eu
ALLOT_HOME=$(mktemp -d)
export ALLOT_HOME
cd "$ALLOT_HOME"
trap 'allot server stop 2>/dev/null; rm -rf "$ALLOT_HOME"' EXIT

request='1 gpu, memory >= 90GB else 2 gpu, memory >= 80GB else none'
expect() {
  # shellcheck disable=SC2016 # The task expands them.
  said=$(allot run --quiet -d "$1" -- sh -c 'echo "option $ALLOT_OPTION, mask $CUDA_VISIBLE_DEVICES"')
  [ "$said" = "$2" ] || { echo "expected '$2', but the task said '$said'" >&2 && exit 1; }
}

expect 'fpga, model == absent else none' 'option 2, mask '
allot server stop

echo 'nodes: [{name: box, cpus: 4, devices: [{vendor: nvidia, type: gpu, memory: 80GiB, count: 2}]}]' >fleet.yaml
allot server start --rehearse fleet.yaml --listen 127.0.0.1:0 >/dev/null
expect "$request" 'option 2, mask 0,1'
echo "$(allot --version) works at $(command -v allot), as user $(id -u)"
