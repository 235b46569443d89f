CREATE TABLE ceilings (
  client text NOT NULL,
  revision integer NOT NULL,
  version integer NOT NULL,
  digest text NOT NULL,
  PRIMARY KEY (client, revision)
);

CREATE TABLE revocation_events (
  version integer PRIMARY KEY,
  kind text NOT NULL,
  name text NOT NULL,
  revoked boolean NOT NULL,
  operator text NOT NULL,
  reason text NOT NULL,
  time timestamptz(3) NOT NULL,
  voids_approvals boolean NOT NULL
);

CREATE TABLE leases (
  run_id text PRIMARY KEY,
  instance text NOT NULL,
  version integer NOT NULL,
  renewed_at timestamptz(3) NOT NULL,
  writes_until timestamptz(3) NOT NULL,
  reads_until timestamptz(3) NOT NULL
);

CREATE TABLE continuity (mark text PRIMARY KEY);
INSERT INTO continuity VALUES ('continuity'::regclass::oid || ':' || pg_current_xact_id()::xid);

CREATE TABLE pulse (beat bigint PRIMARY KEY);
INSERT INTO pulse VALUES (extract(epoch FROM now()) * 1000);
