-- Values are TEXT so that SQLite keeps what the user wrote. The checks are in triggers.sql.
CREATE TABLE tasks (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  name        TEXT UNIQUE,
  enabled     INTEGER DEFAULT 1,
  description TEXT,

  cron        TEXT,
  interval    TEXT,
  fixed_delay TEXT,
  run_at      TEXT,

  start_at    TEXT,
  end_at      TEXT,
  timezone    TEXT,
  jitter      TEXT,

  command     TEXT,
  argv        TEXT,

  input       TEXT,
  env         TEXT,
  workdir     TEXT,
  run_as      TEXT,

  timeout     TEXT,
  retries     INTEGER,
  retry_delay TEXT,
  overlap     TEXT,
  missed      TEXT,
  mutex       TEXT
);

-- One row. user_version and application_id are left for an application that shares the file.
CREATE TABLE tickd_meta (
  schema_version INTEGER NOT NULL,
  database_id    INTEGER NOT NULL
);
INSERT INTO tickd_meta VALUES (0, random());
