groups:
  - name: allot
    rules:
      - alert: AllotServerDown
        expr: up{job="allot"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The server at {{ $labels.instance }} does not answer; its nodes stop their tasks at the cutoff"
      - alert: AllotNodeAway
        expr: allot_node_state{state="away"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The node {{ $labels.node }} is not connected"
      - alert: AllotDeviceOutOfService
        expr: allot_device_health{state=~"faulty|quarantined"} == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.type }} {{ $labels.index }} of {{ $labels.node }} is {{ $labels.state }}"
      - alert: AllotDeviceHot
        expr: allot_device_temperature_celsius > 90
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.type }} {{ $labels.index }} of {{ $labels.node }} is at {{ $value }} °C"
      - alert: AllotDeviceHeldButIdle
        expr: allot_device_load_ratio < 0.02 and allot_device_reserved_ratio == 1
        for: 2h
        labels: {severity: info}
        annotations:
          summary: "A task has held {{ $labels.type }} {{ $labels.index }} of {{ $labels.node }} for hours, unused"
      - alert: AllotOutsideProcess
        expr: allot_device_outside_processes > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "A process that is not allot's holds {{ $labels.type }} {{ $labels.index }} of {{ $labels.node }}"
      - alert: AllotLongWait
        expr: allot_longest_wait_seconds > 24 * 3600
        labels: {severity: info}
        annotations:
          summary: "A job has waited for {{ $value | humanizeDuration }}; 'allot why' says why"
      - alert: AllotAttemptsLost
        expr: increase(allot_attempts_ended_total{outcome="lost"}[15m]) > 10
        labels: {severity: warning}
        annotations:
          summary: "Attempts keep being lost with their nodes"
      - alert: AllotTenantShort
        expr: allot_tenant_unsound_cells > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The tenant {{ $labels.tenant }} lacks devices for {{ $value }} of its cells"
      - alert: AllotSitePaused
        expr: allot_site_state{state="paused"} == 1
        labels: {severity: warning}
        annotations:
          summary: "Pilots keep failing on {{ $labels.site }}; 'allot pilot list' says why"
