kind: Capability
name: email.send
version: 1.0.0
backend: mailer
description: Sends one e-mail to a customer or a colleague. Use only for text that the user has seen.
risk: R2
input:
  type: object
  properties:
    to: { type: string, maxLength: 254 }
    subject: { type: string, maxLength: 200 }
    body: { type: string, maxLength: 10000 }
  required: [to, subject, body]
call: { tool: send }
examples:
  - args: { to: orders@harbor.example, subject: Your order, body: It is on its way. }
---
kind: Capability
name: email.delay_notice
alias: delay_notice
version: 1.0.0
type: prompt
backend: mailer
description: Drafts an apology for a late order.
risk: R1
input:
  type: object
  properties: { order_id: { type: string, pattern: '^[0-9]+$' } }
  required: [order_id]
call: { prompt: delay_notice }
---
kind: Policy
name: email-destinations
description: Whatever an agent has been talked into, data goes only to known domains.
capabilities: [email.send]
rules:
  - deny: '!(emailDomain(args.to) in limits.mailDomains)'
    message: Mail can go only to Acme and its customers.
tests:
  - { client: support-agent, args: { to: buying@northwind.example, subject: x, body: x }, expect: allow }
  - { client: support-agent, args: { to: me@acme.example.elsewhere.example, subject: x, body: x }, expect: deny }
  - { client: support-agent, args: { to: 'me@elsewhere.example, a@acme.example', subject: x, body: x }, expect: deny }
