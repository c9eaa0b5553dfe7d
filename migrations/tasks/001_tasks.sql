-- Values are TEXT so that SQLite keeps what the user wrote. The checks are in triggers.sql.
CREATE TABLE tasks (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  name        TEXT UNIQUE,
  enabled     INTEGER DEFAULT 1,
  description TEXT,
  tags        TEXT,
  source      TEXT,

  cron        TEXT,
  interval    TEXT,
  fixed_delay TEXT,
  run_at      TEXT,
  after_task  TEXT,

  start_at    TEXT,
  end_at      TEXT,
  timezone    TEXT,
  jitter      TEXT,

  command     TEXT,
  argv        TEXT,
  url         TEXT,
  method      TEXT,
  headers     TEXT,
  handler     TEXT,

  input       TEXT,
  env         TEXT,
  workdir     TEXT,
  run_as      TEXT,

  timeout     TEXT,
  retries     INTEGER,
  retry_delay TEXT,
  overlap     TEXT,
  missed      TEXT,
  mutex       TEXT,
  node        TEXT,

  on_failure  TEXT,
  mailto      TEXT
);

-- Each holds one task (by name, else by id), the tasks with a tag, or all if it names none.
CREATE TABLE tickd_pauses (
  id         INTEGER PRIMARY KEY,
  task       TEXT,
  task_id    INTEGER,
  tag        TEXT,
  reason     TEXT,
  until      TEXT,
  paused_at  TEXT DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
  resumed_at TEXT
);

CREATE TABLE tickd_requests (
  id           INTEGER PRIMARY KEY AUTOINCREMENT,
  action       TEXT,  -- run or kill
  task         TEXT,
  task_id      INTEGER,
  scheduled_at TEXT,  -- What the run is told; requested_at if NULL.
  requested_at TEXT DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);

-- One row. user_version and application_id are left for an application that shares the file.
CREATE TABLE tickd_meta (
  schema_version INTEGER NOT NULL,
  database_id    INTEGER NOT NULL,
  moved_to       TEXT  -- Set by tickd move, so that the tasks are not run from here too.
);
INSERT INTO tickd_meta (schema_version, database_id) VALUES (0, random());
