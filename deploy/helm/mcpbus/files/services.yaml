# What each service needs. `calls` mirrors the access options of the contracts, and a test holds it to them.
gateway: { calls: [entitlements, fabric, gateway, ledger, pdp, registry], spool: true }
pdp: { calls: [entitlements, fabric, ledger, registry] }
registry: { calls: [fabric, ledger], database: true, spool: true }
entitlements: { calls: [ledger, registry], database: true, spool: true }
ledger: { calls: [], database: true }
fabric: { calls: [ledger, pdp, registry], database: true }
