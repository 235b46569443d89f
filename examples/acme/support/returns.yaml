kind: Capability
name: erp.policy.returns
version: 1.0.0
type: resource
uri: erp://policies/returns
mimeType: text/markdown
backend: erp
description: The rules for returns and refunds.
risk: R1
call: { method: GET, path: /policies/returns }
---
kind: Capability
name: erp.return.create
alias: create_return
version: 1.0.0
backend: erp
description: Opens a return for a delivered order. Use only after the customer confirms.
risk: R3
timeout: 10s
input:
  type: object
  properties:
    order_id: { type: string, pattern: '^[0-9]+$' }
    reason: { type: string, maxLength: 500 }
  required: [order_id, reason]
call: { method: POST, path: /returns }
---
kind: Capability
name: erp.order.value # In no entitlement: only the policy below reads it.
version: 1.0.0
backend: erp
description: Total value of one order.
risk: R1
input:
  type: object
  properties: { order_id: { type: string, pattern: '^[0-9]+$' } }
  required: [order_id]
call: { method: GET, path: '/orders/{order_id}' }
result: { total: response.NETWR }
---
kind: Policy
name: returns
capabilities: [erp.return.create]
facts:
  order: { capability: erp.order.value, args: { order_id: args.order_id } }
rules:
  - deny: facts.order.total > limits.maxRefund
    message: This order is above the refund limit. Refer the customer to their account manager.
  - approval: facts.order.total > 500
    by: [support-leads]
budgets:
  - { name: daily-refunds, amount: facts.order.total, max: 20000, per: client, window: 24h }
tests:
  - { client: support-agent, args: { order_id: '1', reason: x }, facts: { order: { total: 9000 } }, expect: deny }
  - client: support-agent
    args: { order_id: '1', reason: x }
    facts: { order: { total: 900 } }
    expect: approval_required
  - { client: support-agent, args: { order_id: '1', reason: x }, facts: { order: { total: 90 } }, expect: allow }
