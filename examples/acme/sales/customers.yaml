kind: Capability
name: crm.customer.search
alias: search_customers
version: 1.0.0
backend: crm
description: Finds customers by part of their name. Use when you have a name and need the customer's id.
risk: R1
input:
  type: object
  properties: { query: { type: string, maxLength: 100 } }
  required: [query]
call: { tool: search_customers }
result:
  customers: "response.customers.map(c, {'id': c.id, 'name': c.name, 'region': c.region})"
---
kind: Capability
name: crm.customer.get
alias: get_customer
version: 1.0.0
backend: crm
description: Name, region and contact address of one customer. Use when you have the customer's id.
risk: R1
input:
  type: object
  properties: { customer_id: { type: string, maxLength: 20 } }
  required: [customer_id]
call: { tool: get_customer }
examples:
  - { task: Which region is C-100 in?, args: { customer_id: C-100 }, result: { region: EU } }
---
kind: Capability
name: crm.order.list
alias: list_orders
version: 1.0.0
backend: crm
description: The numbers of the orders that a customer has placed. Use to see their buying history.
risk: R1
input:
  type: object
  properties: { customer_id: { type: string, maxLength: 20 } }
  required: [customer_id]
call: { tool: list_orders }
---
kind: Capability
name: inventory.stock.get
alias: get_inventory
version: 1.0.0
backend: warehouse
description: Units on hand and list price of one product, or of all. Use before you promise a delivery.
risk: R1
input:
  type: object
  properties: { sku: { type: string, maxLength: 20 } }
call:
  statement: SELECT sku, name, on_hand, price FROM acme.stock WHERE sku = coalesce(:sku, sku) ORDER BY sku
examples:
  - { task: How many touring wheels do we have?, args: { sku: WHEEL-28 }, result: { rowCount: 1 } }
