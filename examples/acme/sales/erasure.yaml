# R4: every call needs a person's approval, and a token that is useless without its holder's key.
kind: Capability
name: crm.customer.erase
alias: erase_customer
version: 1.0.0
backend: crm
description: Deletes a customer for good. Use only to carry out a verified erasure request.
risk: R4
input:
  type: object
  properties: { customer_id: { type: string, maxLength: 20 } }
  required: [customer_id]
call: { tool: erase_customer }
---
kind: Policy
name: erasure
capabilities: [crm.customer.erase]
rules:
  - approval: 'true'
    by: [privacy-officers]
tests:
  - { client: privacy-agent, args: { customer_id: C-300 }, expect: approval_required }
