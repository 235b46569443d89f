url: http://127.0.0.1:7800

# The others are found under their default names. Only gateways call a gateway's RPCs, and here there is one.
services: { gateway: '127.0.0.1:7443' }

identity:
  issuers:
    - issuer: http://127.0.0.1:7801
      client: { id: mcpbus-gateway, secret: client-secret }
      cliClientId: mcpbus-cli

operators:
  roles:
    - { group: 'role:all', roles: [author, reviewer, approver, auditor, operator], domains: '*' }

orchestrator: { tokenUrl: 'http://127.0.0.1:7801/token' }

processes:
  mailer:
    domain: support
    command: node
    args: [dist/examples/acme/systems/mailer.js, /tmp/outbox.jsonl]
