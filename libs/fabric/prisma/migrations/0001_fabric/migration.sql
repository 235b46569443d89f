CREATE TABLE connections (
  domain text NOT NULL,
  user_name text NOT NULL,
  backend text NOT NULL,
  client text NOT NULL,
  sealed text NOT NULL,
  key_id text NOT NULL,
  PRIMARY KEY (domain, user_name, backend, client)
);
