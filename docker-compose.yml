# The example company on internal networks. Only the gateway and its demo identity provider are published, on loopback.
# See docs/deploy.md. Each container mounts only its own part of the volume `data`, which needs Docker Engine 26.
name: mcpbus

x-node: &node
  image: mcpbus
  pull_policy: never
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  depends_on: &after-set-up
    set-up: { condition: service_completed_successfully }

x-service: &service
  <<: *node
  restart: unless-stopped
  stop_grace_period: 90s
  # The URL holds a password that was made at the first start.
  entrypoint: [sh, -c, 'export DATABASE_URL=$$(cat /var/lib/mcpbus/database-url 2>/dev/null); exec "$$@"', sh]
  environment: &environment
    MCPBUS_CONFIG: examples/compose/mcpbus.config.yaml
    MCPBUS_TLS_DIR: /var/lib/mcpbus/tls
    MCPBUS_KEYS_DIR: /var/lib/mcpbus/keys
    MCPBUS_SECRETS_DIR: /var/lib/mcpbus/secrets
    MCPBUS_STATE_DIR: /var/lib/mcpbus/state
    MCPBUS_HEALTH_LISTEN: 127.0.0.1:8081
  healthcheck:
    test: [CMD, node, -e, 'fetch("http://127.0.0.1:8081/readyz").then(({ ok }) => process.exit(ok ? 0 : 1))']
    interval: 5s
    start_period: 120s
  depends_on:
    migrate: { condition: service_completed_successfully }

x-postgres: &postgres
  image: postgres:17
  restart: unless-stopped
  depends_on: *after-set-up
  healthcheck:
    test: [CMD, pg_isready, --host=127.0.0.1]
    interval: 2s
    start_period: 60s

services:
  set-up:
    <<: *node
    build: .
    pull_policy: build
    depends_on: {}
    network_mode: none
    command: node dist/examples/compose/set-up.js /var/lib/mcpbus http://127.0.0.1:7800 http://127.0.0.1:7801 postgres sales finance support
    volumes: ['data:/var/lib/mcpbus']

  postgres:
    <<: *postgres
    networks: [database]
    environment: { POSTGRES_USER: admin, POSTGRES_DB: postgres, POSTGRES_PASSWORD_FILE: /run/passwords/admin }
    volumes:
      - postgres:/var/lib/postgresql/data
      - { type: volume, source: data, target: /run/passwords, volume: { subpath: postgres }, read_only: true }

  migrate:
    <<: *node
    networks: [database]
    command: node dist/apps/cli/src/main.js migrate /run/database
    depends_on:
      postgres: { condition: service_healthy }
    volumes:
      - { type: volume, source: data, target: /run/database, volume: { subpath: database }, read_only: true }

  gateway:
    <<: *service
    command: node --max-semi-space-size=16 dist/apps/gateway/src/main.js
    networks: [edge, bus]
    environment: { <<: *environment, MCPBUS_LISTEN: '127.0.0.1:7443' }
    ports: ['127.0.0.1:7800:8080', '127.0.0.1:7801:7801']
    volumes:
      - { type: volume, source: data, target: /var/lib/mcpbus, volume: { subpath: gateway } }

  # It shares the gateway's network, so that it has the same address for a browser and for the gateway.
  identity-provider:
    <<: *node
    restart: unless-stopped
    command: node dist/examples/compose/identity-provider.js /var/lib/mcpbus
    network_mode: service:gateway
    environment: { MCPBUS_DATA: /var/lib/mcpbus }
    volumes:
      - { type: volume, source: data, target: /var/lib/mcpbus, volume: { subpath: identity-provider } }

  publish:
    <<: *node
    command: node dist/examples/compose/publish.js /var/lib/mcpbus
    network_mode: service:gateway
    environment: { MCPBUS_URL: 'http://127.0.0.1:8080' }
    volumes:
      - { type: volume, source: data, target: /var/lib/mcpbus, volume: { subpath: identity-provider }, read_only: true }

  pdp:
    <<: *service
    command: node --max-semi-space-size=16 dist/apps/pdp/src/main.js
    networks: [bus]
    volumes:
      - { type: volume, source: data, target: /var/lib/mcpbus, volume: { subpath: pdp } }

  registry:
    <<: *service
    command: node --max-semi-space-size=16 dist/apps/registry/src/main.js
    networks: [bus, database]
    volumes:
      - { type: volume, source: data, target: /var/lib/mcpbus, volume: { subpath: registry } }

  entitlements:
    <<: *service
    command: node --max-semi-space-size=16 dist/apps/entitlements/src/main.js
    networks: [bus, database]
    volumes:
      - { type: volume, source: data, target: /var/lib/mcpbus, volume: { subpath: entitlements } }

  ledger:
    <<: *service
    command: node --max-semi-space-size=16 dist/apps/ledger/src/main.js
    networks: [bus, database]
    volumes:
      - { type: volume, source: data, target: /var/lib/mcpbus, volume: { subpath: ledger } }

  offerings:
    <<: *service
    command: node --max-semi-space-size=16 dist/apps/offerings/src/main.js
    networks: [bus]
    volumes:
      - { type: volume, source: data, target: /var/lib/mcpbus, volume: { subpath: offerings } }

  orchestrator:
    <<: *service
    command: node --max-semi-space-size=16 dist/apps/orchestrator/src/main.js
    networks: [bus, database]
    volumes:
      - { type: volume, source: data, target: /var/lib/mcpbus, volume: { subpath: orchestrator } }

  orchestrator-front-door:
    <<: *node
    restart: unless-stopped
    command: node dist/examples/compose/front-door.js
    network_mode: service:orchestrator

  fabric-sales:
    <<: *service
    command: node --max-semi-space-size=16 dist/apps/fabric/src/main.js
    networks: [bus, database, sales]
    environment: { <<: *environment, MCPBUS_DOMAIN: sales }
    volumes:
      - { type: volume, source: data, target: /var/lib/mcpbus, volume: { subpath: fabric-sales } }

  sales-systems:
    <<: *node
    restart: unless-stopped
    command: node dist/examples/compose/systems.js sales /run/secrets /tmp
    networks: [sales]
    environment: { WAREHOUSE_PASSWORD_FILE: /run/warehouse/password }
    depends_on:
      warehouse: { condition: service_healthy }
    volumes:
      - { type: volume, source: data, target: /run/secrets, volume: { subpath: fabric-sales/secrets } }
      - { type: volume, source: data, target: /run/warehouse, volume: { subpath: warehouse }, read_only: true }

  fabric-finance:
    <<: *service
    command: node --max-semi-space-size=16 dist/examples/acme/finance/fabric/main.js
    networks: [bus, database, finance]
    environment: { <<: *environment, MCPBUS_DOMAIN: finance }
    volumes:
      - { type: volume, source: data, target: /var/lib/mcpbus, volume: { subpath: fabric-finance } }

  finance-systems:
    <<: *node
    restart: unless-stopped
    command: node dist/examples/compose/systems.js finance /run/secrets /tmp
    networks: [finance]
    volumes:
      - { type: volume, source: data, target: /run/secrets, volume: { subpath: fabric-finance/secrets } }

  fabric-support:
    <<: *service
    command: node --max-semi-space-size=16 dist/apps/fabric/src/main.js
    networks: [bus, database, support]
    environment: { <<: *environment, MCPBUS_DOMAIN: support }
    volumes:
      - { type: volume, source: data, target: /var/lib/mcpbus, volume: { subpath: fabric-support } }

  support-systems:
    <<: *node
    restart: unless-stopped
    command: node dist/examples/compose/systems.js support /run/secrets /tmp
    networks: [support]
    volumes:
      - { type: volume, source: data, target: /run/secrets, volume: { subpath: fabric-support/secrets } }

  warehouse:
    <<: *postgres
    networks: [sales]
    environment: { POSTGRES_USER: warehouse, POSTGRES_PASSWORD_FILE: /run/warehouse/password }
    tmpfs: [/var/lib/postgresql/data]
    volumes:
      - { type: volume, source: data, target: /run/warehouse, volume: { subpath: warehouse }, read_only: true }

networks:
  edge: {}
  bus: { internal: true }
  database: { internal: true }
  sales: { internal: true }
  finance: { internal: true }
  support: { internal: true }

volumes:
  data: {}
  postgres: {}
