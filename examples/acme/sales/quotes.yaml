kind: Capability
name: crm.quote.get
alias: get_quote
version: 1.0.0
backend: crm
description: Amount, region and notes of one quote. Use when you have a quote's id.
risk: R1
input:
  type: object
  properties: { quote_id: { type: string, maxLength: 20 } }
  required: [quote_id]
call: { tool: get_quote }
---
kind: Capability
name: crm.quote.create
alias: create_quote
version: 1.0.0
backend: crm
description: Makes a new offer to a customer, in euros. Use only once the salesperson has agreed the amount.
risk: R2
input:
  type: object
  properties:
    customer_id: { type: string, maxLength: 20 }
    amount: { type: number, exclusiveMinimum: 0 }
    notes: { type: string, maxLength: 500 }
  required: [customer_id, amount]
call: { tool: create_quote }
---
kind: Capability
name: crm.quote.update
alias: update_quote
version: 1.0.0
backend: crm
description: Changes the amount or notes of an existing quote. Use after a renegotiation.
risk: R2
idempotent: true
input:
  type: object
  properties:
    quote_id: { type: string, maxLength: 20 }
    amount: { type: number, exclusiveMinimum: 0 }
    notes: { type: string, maxLength: 500 }
  required: [quote_id, amount]
call: { tool: update_quote }
---
kind: Policy
name: quote-limit
capabilities: [crm.quote.create, crm.quote.update]
rules:
  - deny: args.amount > limits.maxQuote
    message: This is above the quote limit. A sales manager must make this offer.
tests:
  - { client: sales-agent, args: { customer_id: C-100, amount: 50000 }, expect: allow }
  - { client: sales-agent, args: { quote_id: Q-1, amount: 50000.01 }, expect: deny }
---
kind: Policy
name: quote-regions
capabilities: [crm.quote.create]
facts: # The region comes from the CRM, so the agent cannot claim another.
  customer: { capability: crm.customer.get, args: { customer_id: args.customer_id } }
rules:
  - deny: '!(facts.customer.region in limits.regions)'
    message: This customer is outside the regions that you may quote in.
tests:
  - {
      client: sales-agent,
      args: { customer_id: C-200, amount: 10 },
      facts: { customer: { region: US } },
      expect: allow,
    }
  - {
      client: sales-agent,
      args: { customer_id: C-300, amount: 10 },
      facts: { customer: { region: APAC } },
      expect: deny,
    }
