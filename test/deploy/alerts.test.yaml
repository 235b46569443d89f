# For `promtool test rules`. Each alert has a series that must fire it, and one that must not.
rule_files: [../../deploy/helm/mcpbus/files/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - { series: 'mcpbus_backend_duration_count{backend="erp",outcome="allow"}', values: 0+98x30 }
      - { series: 'mcpbus_backend_duration_count{backend="erp",outcome="unavailable"}', values: 0+2x30 }
      - { series: 'mcpbus_backend_objective{backend="erp"}', values: 0.99x30 }
      - { series: 'mcpbus_backend_slow_total{backend="erp"}', values: 0+1x30 }
      - { series: 'mcpbus_backend_duration_count{backend="crm",outcome="allow"}', values: 0+98x30 }
      - { series: 'mcpbus_backend_duration_count{backend="crm",outcome="unknown"}', values: 0+2x30 }
      - { series: 'mcpbus_backend_objective{backend="crm"}', values: 0.95x30 }
      - { series: 'mcpbus_backend_slow_total{backend="crm"}', values: 0+10x30 }
      - { series: 'mcpbus_pdp_staleness{instance="cut-off"}', values: 0+60x30 }
      - { series: 'mcpbus_pdp_staleness{instance="current"}', values: 1x30 }
      - { series: 'mcpbus_spool_fill{instance="growing"}', values: 0+0.015x30 }
      - { series: 'mcpbus_spool_fill{instance="steady"}', values: 0.03x30 }
      - { series: 'mcpbus_writes_unknown', values: 0x10 1x20 }
      - { series: 'mcpbus_quarantined{domain="sales"}', values: 2x30 }
      - { series: 'mcpbus_quarantined{domain="finance"}', values: 0x30 }
    alert_rule_test:
      - alertname: McpbusBackendFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: warning, backend: erp }
            exp_annotations: { summary: The backend erp fails more calls than its objective allows. }
      - alertname: McpbusBackendSlow
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: warning, backend: crm }
            exp_annotations: { summary: Over 5% of calls to the backend crm miss its latency objective. }
      - alertname: McpbusPdpStale
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, instance: cut-off }
            exp_annotations: { summary: 'The PDP cut-off is cut off from revocations, and will refuse calls.' }
      - alertname: McpbusSpoolFilling
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: critical, instance: growing }
            exp_annotations: { summary: 'The audit spool of growing is filling. When it is full, all calls stop.' }
      - alertname: McpbusUnknownWrites
        eval_time: 10m
      - alertname: McpbusUnknownWrites
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: 'Writes ended unknown, and wait for a person to settle them.' }
      - alertname: McpbusQuarantine
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: warning, domain: sales }
            exp_annotations:
              { summary: 'Capabilities of the domain sales no longer fit their backend, and are withheld.' }
