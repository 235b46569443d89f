kind: Backend
name: finance-code
domain: finance
owner: finance-systems@acme.example
type: handler
---
kind: Capability
name: finance.supplier.statement
alias: supplier_statement
version: 1.0.0
backend: finance-code
description: What we owe one supplier and what we have paid them. Use when a supplier asks about their account.
risk: R1
data: confidential
input:
  type: object
  properties: { supplier_id: { type: string, maxLength: 20 } }
  required: [supplier_id]
call:
  handler: supplier-statement # fabric/statements.ts
  uses: [finance.supplier.get, finance.invoice.list, finance.payment.list]
examples:
  - { task: What do we owe supplier S-2?, args: { supplier_id: S-2 }, result: { name: Rubber Works } }
---
kind: Capability
name: finance.supplier.get # In no entitlement, like the next: only the handler calls it.
version: 1.0.0
backend: accounts
description: Name and VAT number of one supplier.
risk: R1
data: confidential
input:
  type: object
  properties: { supplier_id: { type: string, maxLength: 20 } }
  required: [supplier_id]
call: { method: GET, path: '/suppliers/{supplier_id}' }
---
kind: Capability
name: finance.payment.list
version: 1.0.0
backend: accounts
description: The payments to one supplier.
risk: R1
data: confidential
input:
  type: object
  properties:
    supplier_id: { type: string, maxLength: 20 }
    status: { type: string, enum: [draft, executed] }
  required: [supplier_id]
call: { method: GET, path: /payments }
