# Each alert has an entry of the same name in docs/runbook.md.
groups:
  - name: mcpbus
    rules:
      - alert: McpbusBackendFailing
        expr: |
          sum by (backend) (rate(mcpbus_backend_duration_count{outcome=~"unavailable|unknown"}[10m]))
            / sum by (backend) (rate(mcpbus_backend_duration_count[10m]))
            > 1 - max by (backend) (mcpbus_backend_objective)
        for: 10m
        labels: { severity: warning }
        annotations: { summary: 'The backend {{ $labels.backend }} fails more calls than its objective allows.' }
      - alert: McpbusBackendSlow
        expr: |
          sum by (backend) (rate(mcpbus_backend_slow_total[10m]))
            / sum by (backend) (rate(mcpbus_backend_duration_count[10m]))
            > 0.05
        for: 10m
        labels: { severity: warning }
        annotations: { summary: 'Over 5% of calls to the backend {{ $labels.backend }} miss its latency objective.' }
      - alert: McpbusPdpStale
        expr: mcpbus_pdp_staleness > 15
        for: 30s
        labels: { severity: critical }
        annotations: { summary: 'The PDP {{ $labels.instance }} is cut off from revocations, and will refuse calls.' }
      - alert: McpbusSpoolFilling
        expr: mcpbus_spool_fill > 0.5 or (mcpbus_spool_fill > 0.02 and predict_linear(mcpbus_spool_fill[10m], 3600) > 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          { summary: 'The audit spool of {{ $labels.instance }} is filling. When it is full, all calls stop.' }
      - alert: McpbusUnknownWrites
        expr: max(mcpbus_writes_unknown) > 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: 'Writes ended unknown, and wait for a person to settle them.' }
      - alert: McpbusQuarantine
        expr: max by (domain) (mcpbus_quarantined) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          { summary: 'Capabilities of the domain {{ $labels.domain }} no longer fit their backend, and are withheld.' }
