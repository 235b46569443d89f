# Started when a contract is about to end. It needs no model.
kind: Journey
name: renewal
goal: The customer renews their contract.
client: renewal-agent
startsOn: contract.ending
signals: [quote.accepted, quote.declined]
reads:
  customer: { capability: crm.customer.get, args: { customer_id: subject } }
profile:
  segments: { key_account: reads.customer.contract.value >= 10000 }
  scores: { churn: 'size(reads.customer.orders) == 0 ? 0.8 : 0.2' }
  reasons: { no_recent_orders: size(reads.customer.orders) == 0 }
consent: reads.customer.consent
until: "'quote.accepted' in signals"
actions:
  - name: discounted_quote
    when: steps.quote.outcome == '' && profile.scores.churn > 0.5
    score: 2
    capability: crm.quote.create
    args: { customer_id: subject, amount: reads.customer.contract.value * 0.9, notes: "'Renewal, 10% off'" }
    wait: { for: 14d, events: [quote.accepted, quote.declined] }
  - name: quote
    when: steps.discounted_quote.times == 0
    score: 1
    capability: crm.quote.create
    args: { customer_id: subject, amount: reads.customer.contract.value, notes: "'Renewal'" }
    wait: { for: 14d, events: [quote.accepted, quote.declined] }
  - name: call_customer
    handoff: account-managers
    task: Call the customer about their renewal.
    args: { customer_id: subject, reasons: profile.reasons }
    channel: phone
    consent: renewals
    final: true
guardrails:
  steps: 5
  contacts: { max: 2, per: 7d }
---
kind: Entitlement
name: renewals
capabilities: [crm.customer.get, crm.quote.create]
limits: { maxQuote: 50000, regions: [EU, US], approveAbove: 10000 }
---
kind: Client
name: renewal-agent
entitlements: [renewals]
---
kind: Policy
name: renewal-quotes
capabilities: [crm.quote.create]
rules:
  - approval: has(limits.approveAbove) && args.amount > limits.approveAbove
    by: [sales-managers]
tests:
  - { client: renewal-agent, args: { customer_id: C-1001, amount: 10001 }, expect: approval_required }
  - { client: renewal-agent, args: { customer_id: C-1001, amount: 10000 }, expect: allow }
  - { client: sales-agent, args: { customer_id: C-1001, amount: 10001 }, expect: allow }
