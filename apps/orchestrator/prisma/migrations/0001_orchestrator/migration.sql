CREATE TABLE runs (
  id uuid PRIMARY KEY,
  journey text NOT NULL,
  subject text NOT NULL,
  active boolean DEFAULT true,
  status text NOT NULL DEFAULT 'running',
  reason text NOT NULL DEFAULT '',
  domains text[],
  started_by text NOT NULL,
  started_at timestamptz(3) NOT NULL,
  ended_at timestamptz(3),
  definition_json text NOT NULL,
  event_json text NOT NULL,
  progress_json text NOT NULL,
  resumption_json text,
  turn integer NOT NULL DEFAULT 0,
  signals integer NOT NULL DEFAULT 0,
  wake_at timestamptz(3)
);
CREATE UNIQUE INDEX runs_journey_subject_active_key ON runs (journey, subject, active);
CREATE INDEX runs_wake_at_idx ON runs (wake_at);
CREATE INDEX runs_ended_at_idx ON runs (ended_at);

CREATE TABLE run_events (
  key text PRIMARY KEY,
  run_id uuid NOT NULL REFERENCES runs ON DELETE CASCADE ON UPDATE CASCADE,
  type text NOT NULL,
  number integer NOT NULL,
  json text
);
CREATE INDEX run_events_run_id_number_idx ON run_events (run_id, number);

CREATE TABLE run_steps (
  run_id uuid NOT NULL REFERENCES runs ON DELETE CASCADE ON UPDATE CASCADE,
  number integer NOT NULL,
  action text NOT NULL,
  outcome text NOT NULL,
  decision_json text NOT NULL,
  contacted_at timestamptz(3),
  PRIMARY KEY (run_id, number)
);

CREATE TABLE chat_exchanges (
  id uuid PRIMARY KEY,
  session text NOT NULL,
  agent text NOT NULL,
  messages_json text NOT NULL,
  expires_at timestamptz(3) NOT NULL
);
CREATE INDEX chat_exchanges_session_idx ON chat_exchanges (session);
CREATE INDEX chat_exchanges_expires_at_idx ON chat_exchanges (expires_at);

CREATE TABLE replicas (
  instance text PRIMARY KEY,
  seen_at timestamptz(3) NOT NULL
);

-- DBOS adds its own tables to this schema. Its first two migrations create the schema and this table, and the first
-- needs a right over the whole database that the service's role does not have, so they are marked as applied.
CREATE TABLE dbos_migrations (version bigint PRIMARY KEY);
INSERT INTO dbos_migrations VALUES (2);
