kind: Backend
name: crm
domain: sales
owner: sales-platform@acme.example
type: mcp
url: ${crm_url}
auth: { type: bearer, secret: crm-token }
---
kind: Backend
name: warehouse
domain: sales
owner: logistics@acme.example
type: sql
url: ${warehouse_url}
auth: { type: basic, username: '${warehouse_user}', secret: warehouse-password }
