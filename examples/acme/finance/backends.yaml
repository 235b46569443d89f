kind: Backend
name: accounts
domain: finance
owner: finance-systems@acme.example
type: rest
url: ${accounts_url}
health: /healthz
auth: { type: bearer, secret: accounts-token }
---
kind: Backend
name: tax-office
domain: finance
owner: finance-systems@acme.example
type: soap
url: ${tax_office_url}
namespace: urn:acme:tax
auth: { type: bearer, secret: tax-office-token }
