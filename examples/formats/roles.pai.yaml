# A parameter server that is stopped once both workers have succeeded. Without a dockerImage it runs on the host.
protocolVersion: 2
name: roles
type: job
parameters: {epochs: 3}
taskRoles:
  server:
    resourcePerInstance: {cpu: 1, memoryMB: 512, gpu: 0, ports: {rpc: 2}}
    commands: [sleep 600]
  worker:
    instances: 2
    resourcePerInstance: {cpu: 2, memoryMB: 1024, gpu: 1}
    commands:
      - index=$PAI_CURRENT_TASK_ROLE_CURRENT_TASK_INDEX
      - echo "worker $index, <% $parameters.epochs %> epochs, server $PAI_HOST_IP_server_0:$PAI_PORT_LIST_server_0_rpc"
