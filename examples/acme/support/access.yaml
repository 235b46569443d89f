kind: Entitlement
name: support-read
capabilities: [erp.order.find, erp.policy.returns, carrier.shipment.track]
---
kind: Entitlement
name: support-write
capabilities: [erp.return.create, email.send, email.delay_notice]
limits:
  maxRefund: 5000
  mailDomains: [acme.example, northwind.example, harbor.example]
rate: 60/m
---
kind: Client
name: support-reader
entitlements: [support-read]
---
kind: Client
name: support-agent
entitlements: [support-read, support-write]
