kind: Capability
name: finance.payment.create
alias: create_payment
version: 1.0.0
backend: accounts
description: Drafts the payment of one invoice; no money moves yet. Use before execute_payment.
risk: R2
data: confidential
unrestricted: A draft moves no money, and takes its amount and payee from the invoice.
idempotency: { key: args.invoice_id, window: 90d } # One draft an invoice, however often the agent asks.
input:
  type: object
  properties: { invoice_id: { type: string, maxLength: 20 } }
  required: [invoice_id]
call: { method: POST, path: /payments }
---
kind: Capability
name: finance.payment.execute
alias: execute_payment
version: 1.0.0
backend: accounts
description: Sends the money of a drafted payment, which cannot be undone. Use only when the user asks to pay.
risk: R3
data: confidential
input:
  type: object
  properties:
    payment_id: { type: string, maxLength: 20 }
    amount: { type: number, description: 'The amount that you told the user, for the record.' }
  required: [payment_id]
call: { method: POST, path: '/payments/{payment_id}/execute' }
---
kind: Capability
name: finance.payment.get # In no entitlement: only the policy below reads it.
version: 1.0.0
backend: accounts
description: Amount and payee of one payment.
risk: R1
data: confidential
input:
  type: object
  properties: { payment_id: { type: string, maxLength: 20 } }
  required: [payment_id]
call: { method: GET, path: '/payments/{payment_id}' }
result: { amount: response.amount, supplier: response.supplier_id }
---
kind: Policy
name: payments
capabilities: [finance.payment.execute]
facts: # Judged on the amount in the finance system, never on the one that the agent declares.
  payment: { capability: finance.payment.get, args: { payment_id: args.payment_id } }
rules:
  - approval: facts.payment.amount > limits.approvalAbove
    by: [controllers]
budgets:
  - { name: daily-payments, amount: facts.payment.amount, max: 25000, per: client, window: 24h }
tests:
  - { client: payments-agent, args: { payment_id: PAY-1 }, facts: { payment: { amount: 420 } }, expect: allow }
  - name: declaring a small amount does not help
    client: payments-agent
    args: { payment_id: PAY-2, amount: 10 }
    facts: { payment: { amount: 14500 } }
    expect: approval_required
