CREATE TABLE revisions (
  number integer PRIMARY KEY,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  quarantined text[]
);
CREATE INDEX revisions_created_at_idx ON revisions (created_at);

CREATE TABLE documents (
  position serial PRIMARY KEY,
  id text NOT NULL,
  source text NOT NULL,
  json text NOT NULL,
  added_in integer NOT NULL,
  removed_in integer
);
CREATE INDEX documents_id_idx ON documents (id);
CREATE INDEX documents_added_in_idx ON documents (added_in);
CREATE INDEX documents_removed_in_idx ON documents (removed_in);

CREATE TABLE changes (
  id text PRIMARY KEY,
  position serial UNIQUE,
  source text NOT NULL,
  status text NOT NULL,
  note text NOT NULL DEFAULT '',
  author text NOT NULL,
  author_domains text[],
  commit_author text NOT NULL DEFAULT '',
  commit text NOT NULL DEFAULT '',
  message text NOT NULL DEFAULT '',
  summary text NOT NULL,
  rollback boolean NOT NULL DEFAULT false,
  domains text[],
  awaiting text[],
  fabrics text[],
  base integer NOT NULL,
  basis text NOT NULL,
  edits text NOT NULL,
  report text NOT NULL,
  revision integer UNIQUE,
  previous integer,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  updated_at timestamptz(3) NOT NULL DEFAULT now()
);
CREATE INDEX changes_source_position_idx ON changes (source, position);
CREATE INDEX changes_status_idx ON changes (status);

CREATE TABLE reviews (
  position serial PRIMARY KEY,
  change_id text NOT NULL REFERENCES changes (id) ON UPDATE CASCADE ON DELETE RESTRICT,
  reviewer text NOT NULL,
  approved boolean NOT NULL,
  domains text[],
  basis text NOT NULL,
  comment text NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now()
);
CREATE INDEX reviews_change_id_idx ON reviews (change_id);

CREATE TABLE upstreams (
  capability text PRIMARY KEY,
  digest text NOT NULL,
  baseline text,
  drift text NOT NULL
);
