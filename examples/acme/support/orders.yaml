kind: Capability
name: erp.order.find
alias: find_order
version: 1.0.0
backend: erp
description: Status, items and dates of one order. Use when the user gives an order number.
risk: R1
input:
  type: object
  properties: { order_id: { type: string, pattern: '^[0-9]+$' } }
  required: [order_id]
call: { method: GET, path: '/orders/{order_id}' }
result: # The ERP answers with 80 fields, the margin among them. Only these leave the fabric.
  id: response.VBELN
  customer: response.KUNNR
  status: response.STATUS.lowerAscii()
  ordered: isoDate(response.AUDAT, 'DD/MM/YYYY')
  delivered: isoDate(response.LFDAT, 'DD/MM/YYYY')
  items: "response.LINES.map(l, {'sku': l.MATNR, 'qty': l.MENGE})"
examples:
  - { task: Did order 1001 arrive?, args: { order_id: '1001' }, result: { delivered: '2026-09-30' } }
---
kind: Capability
name: carrier.shipment.track
alias: track_shipment
version: 1.0.0
backend: carrier
description: Where the parcel of an order is now. Use when a customer asks about a delivery.
risk: R1
input:
  type: object
  properties: { order_id: { type: string, pattern: '^[0-9]+$' } }
  required: [order_id]
call:
  method: acme.carrier.Tracking/Track
  body: { order: args.order_id }
examples:
  - { task: Where is the parcel of order 1004?, args: { order_id: '1004' }, result: { location: Rotterdam } }
