kind: Entitlement
name: sales-read
capabilities: [crm.*, inventory.*] # A pattern matches reads only.
---
kind: Entitlement
name: sales-write
capabilities: [crm.quote.create, crm.quote.update]
limits: { maxQuote: 50000, regions: [EU, US] }
rate: 60/m
---
kind: Entitlement
name: sales-erase
capabilities: [crm.customer.get, crm.customer.erase]
---
kind: Client
name: sales-reader
entitlements: [sales-read]
---
kind: Client
name: sales-agent
entitlements: [sales-read, sales-write]
---
kind: Client
name: privacy-agent
entitlements: [sales-erase]
