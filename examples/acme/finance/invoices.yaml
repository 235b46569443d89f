kind: Capability
name: finance.invoice.list
alias: list_invoices
version: 1.0.0
backend: accounts
description: Invoices from suppliers, with amounts and due dates. Use to see what is still to be paid.
risk: R1
data: confidential
input:
  type: object
  properties:
    status: { type: string, enum: [open, paid] }
    supplier_id: { type: string, maxLength: 20 }
call: { method: GET, path: /invoices }
---
kind: Capability
name: finance.invoice.get
alias: get_invoice
version: 1.0.0
backend: accounts
description: Supplier, amount, due date and status of one invoice. Use when you have its id.
risk: R1
data: confidential
input:
  type: object
  properties: { invoice_id: { type: string, maxLength: 20 } }
  required: [invoice_id]
call: { method: GET, path: '/invoices/{invoice_id}' }
---
kind: Capability
name: finance.vat.check
alias: check_vat_number
version: 1.0.0
backend: tax-office
description: Whether a VAT number is registered, and to whom. Use before paying a new supplier.
risk: R1
input:
  type: object
  properties: { vat_number: { type: string, maxLength: 20 } }
  required: [vat_number]
call:
  operation: CheckVat
  body: { VatNumber: args.vat_number }
result:
  valid: response.Valid == 'true'
  trader: response.TraderName
examples:
  - { task: Is DE123456789 a real VAT number?, args: { vat_number: DE123456789 }, result: { valid: true } }
