kind: Entitlement
name: finance-read
capabilities: [finance.invoice.list, finance.invoice.get, finance.supplier.statement, finance.vat.check]
---
kind: Entitlement
name: finance-pay
capabilities: [finance.payment.create, finance.payment.execute]
limits: { approvalAbove: 1000 }
---
kind: Client
name: finance-reader
entitlements: [finance-read]
---
kind: Client
name: payments-agent
entitlements: [finance-read, finance-pay]
