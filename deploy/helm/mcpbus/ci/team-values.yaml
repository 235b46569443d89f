# The support team's own release, beside the one in example-values.yaml.
url: https://mcp.example.com
image: { repository: registry.example.com/platform/mcpbus }
core: { enabled: false, release: mcpbus, namespace: mcpbus }

fabrics:
  support:
    secrets: support-backends
    egress:
      - to: [{ ipBlock: { cidr: 10.20.3.0/24 } }]
        ports: [{ port: 443 }]
