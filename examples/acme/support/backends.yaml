kind: Backend
name: erp
domain: support
owner: erp-team@acme.example
type: rest
url: ${erp_url}
health: /healthz
auth: { type: bearer, secret: erp-token }
---
kind: Backend
name: carrier
domain: support
owner: logistics@acme.example
type: grpc
url: ${carrier_url}
descriptorSet: ${carrier_contract}
---
kind: Backend
name: mailer
domain: support
owner: support-tools@acme.example
type: mcp
process: mailer # A document names a process; only the deployment's configuration says what it runs.
