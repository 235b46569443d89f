# How the contract system starts, signals and reads the renewal journey: as capabilities, like anything else.
kind: Backend
name: sales-journeys
domain: sales
owner: sales-platform@acme.example
type: orchestrator
---
kind: Capability
name: renewal.start
backend: sales-journeys
description: Starts the renewal of one customer's contract. Use when the contract is about to end.
risk: R2 # At least that of the journey's actions.
unrestricted: Each action of the journey is judged when it is taken.
idempotent: true
input:
  type: object
  properties:
    specversion: { const: '1.0' }
    id: { type: string }
    source: { type: string }
    type: { type: string }
    subject: { type: string, description: The customer's id. }
  required: [specversion, id, source, type, subject]
  additionalProperties: true
call: { start: renewal }
---
kind: Capability
name: renewal.signal
backend: sales-journeys
description: Tells a renewal that its quote was accepted or declined. Use when the customer has answered.
risk: R2
unrestricted: Each action of the journey is judged when it is taken.
idempotent: true
input:
  type: object
  properties:
    specversion: { const: '1.0' }
    id: { type: string }
    source: { type: string }
    type: { enum: [quote.accepted, quote.declined] }
    subject: { type: string, description: The customer's id. }
  required: [specversion, id, source, type, subject]
  additionalProperties: true
call: { signal: renewal }
---
kind: Capability
name: renewal.read
backend: sales-journeys
description: How far a customer's latest renewal has come. Use when you have the customer's id.
risk: R1
input: { type: object, properties: { subject: { type: string } }, required: [subject] }
call: { read: renewal }
---
kind: Entitlement
name: renewal-events
capabilities: [renewal.start, renewal.signal, renewal.read]
---
kind: Client
name: contract-system
entitlements: [renewal-events]
