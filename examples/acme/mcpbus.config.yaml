# `mcpbus dev` adds this to the configuration that it generates. It holds what a document may not: things that run.
dev:
  systems: mcpbus/examples/acme/systems/index
  fabrics: { finance: mcpbus/examples/acme/finance/fabric/index }
