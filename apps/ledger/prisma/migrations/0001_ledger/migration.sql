CREATE TABLE blocks (
  first_seq bigint PRIMARY KEY,
  count integer NOT NULL,
  bytes integer NOT NULL,
  earliest timestamptz(3) NOT NULL,
  latest timestamptz(3) NOT NULL,
  hash text NOT NULL,
  signature text NOT NULL,
  erasure text,
  terms integer[] NOT NULL,
  facets bytea NOT NULL,
  lines bytea NOT NULL
);
-- Hashes and compressed text: PostgreSQL would try in vain to compress them.
ALTER TABLE blocks ALTER terms SET STORAGE EXTERNAL, ALTER facets SET STORAGE EXTERNAL, ALTER lines SET STORAGE EXTERNAL;
CREATE INDEX blocks_terms_idx ON blocks USING gin (terms);
CREATE INDEX blocks_latest_idx ON blocks (latest);
CREATE INDEX blocks_unerased_idx ON blocks (latest) WHERE erasure IS NULL;

CREATE TABLE record_ids (
  id uuid PRIMARY KEY,
  block bigint NOT NULL,
  provisional text
);

CREATE TABLE admissions (
  decision uuid PRIMARY KEY,
  turn bigserial NOT NULL,
  fingerprint text COLLATE "C" NOT NULL,
  caller_key text COLLATE "C",
  capability_key text COLLATE "C",
  keys_until timestamptz(3),
  admitted_at timestamptz(3) NOT NULL,
  deadline timestamptz(3) NOT NULL,
  expires_at timestamptz(3),
  unknown_at timestamptz(3),
  state text NOT NULL,
  idempotent boolean NOT NULL,
  replay_of uuid,
  resend_of uuid,
  approval uuid,
  terms text,
  charges text NOT NULL,
  domain text NOT NULL,
  record text NOT NULL,
  delivered_at_ms double precision NOT NULL DEFAULT 0,
  result bytea
  -- Room for a row's settled version on its own page, so that settling writes to no index.
) WITH (fillfactor = 45);
CREATE INDEX admissions_fingerprint_turn_idx ON admissions (fingerprint, turn);
CREATE INDEX admissions_caller_key_idx ON admissions (caller_key, turn) WHERE caller_key IS NOT NULL;
CREATE INDEX admissions_capability_key_idx ON admissions (capability_key, turn) WHERE capability_key IS NOT NULL;
CREATE INDEX admissions_deadline_idx ON admissions (deadline) WHERE expires_at IS NULL;
CREATE INDEX admissions_expires_at_idx ON admissions (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX admissions_unknown_at_idx ON admissions (unknown_at) WHERE unknown_at IS NOT NULL;

CREATE TABLE budgets (
  budget text COLLATE "C" PRIMARY KEY,
  spent numeric NOT NULL
) WITH (fillfactor = 50);

CREATE TABLE charges (
  budget text COLLATE "C" NOT NULL,
  expires_at timestamptz(3) NOT NULL,
  amount numeric NOT NULL,
  PRIMARY KEY (budget, expires_at)
) WITH (fillfactor = 70);
CREATE INDEX charges_expires_at_idx ON charges (expires_at);

CREATE TABLE approvals (
  id uuid PRIMARY KEY,
  status text NOT NULL,
  fingerprint text NOT NULL,
  binding text NOT NULL,
  client text NOT NULL,
  "user" text NOT NULL,
  capability text NOT NULL,
  domain text NOT NULL,
  requested_at timestamptz(3) NOT NULL,
  expires_at timestamptz(3) NOT NULL,
  request text NOT NULL,
  contents text,
  restricted boolean NOT NULL,
  votes text NOT NULL DEFAULT '[]',
  reason text NOT NULL DEFAULT ''
);
CREATE INDEX approvals_fingerprint_idx ON approvals (fingerprint);
CREATE INDEX approvals_status_expires_at_idx ON approvals (status, expires_at);
CREATE INDEX approvals_unerased_idx ON approvals (restricted, expires_at) WHERE contents IS NOT NULL;

CREATE TABLE deliveries (
  id uuid PRIMARY KEY,
  webhook text NOT NULL,
  body text NOT NULL,
  attempts integer NOT NULL DEFAULT 0,
  due_at timestamptz(3) NOT NULL
);
CREATE INDEX deliveries_webhook_due_at_idx ON deliveries (webhook, due_at);

CREATE TABLE usage (
  day date NOT NULL,
  client text COLLATE "C" NOT NULL,
  "user" text COLLATE "C" NOT NULL,
  capability text COLLATE "C" NOT NULL,
  entitlement text COLLATE "C" NOT NULL,
  domain text COLLATE "C" NOT NULL,
  risky boolean NOT NULL,
  calls double precision NOT NULL,
  allowed double precision NOT NULL,
  refusals double precision NOT NULL,
  errors double precision NOT NULL,
  cost numeric NOT NULL,
  last_used timestamptz(3),
  PRIMARY KEY (day, client, "user", capability, entitlement)
) WITH (fillfactor = 70);
CREATE INDEX usage_risky_idx ON usage (day) WHERE risky;
CREATE INDEX usage_entitlement_idx ON usage (entitlement);

CREATE TABLE traffic (
  minute timestamptz(3) NOT NULL,
  scope text COLLATE "C" NOT NULL,
  name text COLLATE "C" NOT NULL,
  domain text COLLATE "C" NOT NULL,
  within_ms integer NOT NULL,
  calls double precision NOT NULL,
  refusals double precision NOT NULL,
  errors double precision NOT NULL,
  probes double precision NOT NULL,
  duration_ms double precision NOT NULL,
  unanswered double precision NOT NULL,
  PRIMARY KEY (scope, minute, name, domain, within_ms)
) WITH (fillfactor = 70);
CREATE INDEX traffic_scope_name_minute_idx ON traffic (scope, name, minute);

CREATE TABLE sign_offs (
  entitlement text PRIMARY KEY,
  digest text NOT NULL,
  operator text NOT NULL,
  time timestamptz(3) NOT NULL,
  note text NOT NULL
);

CREATE TABLE anomalies (
  id uuid PRIMARY KEY,
  time timestamptz(3) NOT NULL,
  kind text NOT NULL,
  client text NOT NULL,
  capability text NOT NULL,
  domain text NOT NULL,
  explanation text NOT NULL,
  revocation text NOT NULL
);
CREATE INDEX anomalies_client_kind_time_idx ON anomalies (client, kind, time);
CREATE INDEX anomalies_due_idx ON anomalies (id) WHERE revocation = 'due';

CREATE TABLE feeds (
  name text PRIMARY KEY,
  sent_through bigint NOT NULL DEFAULT 0,
  leased_until timestamptz(3) NOT NULL DEFAULT 'epoch'
);
INSERT INTO feeds (name) VALUES ('siem');
