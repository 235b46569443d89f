# What each service needs. Tests hold `calls` to the access options of the contracts, and `keys` to the services.
gateway:
  { calls: [entitlements, fabric, gateway, ledger, orchestrator, pdp, registry], keys: [browser-sessions], spool: true }
pdp: { calls: [entitlements, fabric, ledger, registry], keys: [permit-key] }
registry: { calls: [fabric, ledger], database: true, spool: true }
entitlements: { calls: [ledger, registry], database: true, spool: true }
ledger: { calls: [entitlements, registry], keys: [audit-signing], database: true }
fabric: { calls: [ledger, orchestrator, pdp, registry], keys: [backend-credentials], database: true }
offerings: { calls: [entitlements], journeys: true }
orchestrator: { calls: [ledger, offerings], database: true, spool: true, journeys: true }
