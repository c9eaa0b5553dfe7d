-- Times and durations are milliseconds, times since 1970. Only the views are for people's own SQL.

CREATE TABLE tickd_state_meta (
  schema_version  INTEGER NOT NULL,
  database_id     INTEGER,  -- The task file's.
  lost_at         INTEGER,  -- When this file was paired with a task file that had rows already,
  last_id_at_loss INTEGER,  -- and the highest id among them.
  edits_seen      INTEGER,  -- How far tickd_changes had been read. Only a hint, for a quick start.
  default_zone    TEXT,     -- The last Host, so that other commands agree with it.
  on_failure      TEXT,
  handlers        TEXT      -- One on each line; NULL for the daemon.
);
INSERT INTO tickd_state_meta (schema_version) VALUES (0);

-- See Progress in core/include/tickd/engine/progress.hpp.
CREATE TABLE progress (
  key               INTEGER PRIMARY KEY AUTOINCREMENT,
  version           INTEGER NOT NULL,
  wake_at           INTEGER,
  cursor            INTEGER NOT NULL,
  last_slot         INTEGER,
  delayed_until     INTEGER,
  last_success      INTEGER,
  clock_node        INTEGER NOT NULL,
  clock_daemon      INTEGER NOT NULL,
  clock_stepped     INTEGER NOT NULL,
  open_runs         INTEGER NOT NULL,
  finished_runs     INTEGER NOT NULL,
  last_finished_run INTEGER NOT NULL,

  task_id           INTEGER UNIQUE,
  name              TEXT UNIQUE,
  standing          INTEGER NOT NULL,
  deleted_at        INTEGER,
  fingerprint       INTEGER,
  anchor            INTEGER NOT NULL,
  boot              INTEGER NOT NULL,
  started_ahead     TEXT,
  alerted_at        INTEGER,
  stuck_at          INTEGER,
  was_rescheduled   INTEGER NOT NULL DEFAULT 0,

  former_id         INTEGER,  -- What its runs show once the id or name has gone to another task.
  former_name       TEXT
);
CREATE INDEX progress_deleted ON progress (deleted_at) WHERE deleted_at IS NOT NULL;
CREATE INDEX progress_invalid ON progress (key) WHERE standing = 2;

-- An index by task would dirty one page for every task in a batch. Instead each finished run points to the one
-- before it, so that the table is only ever appended to.
CREATE TABLE run (
  id           INTEGER PRIMARY KEY,
  task_key     INTEGER NOT NULL,
  status       INTEGER NOT NULL,
  ordinal      INTEGER,  -- 1 for the task's first finished run, and so on.
  finished_at  INTEGER,
  previous     INTEGER,
  scheduled_at INTEGER NOT NULL,
  started_at   INTEGER,
  attempt      INTEGER NOT NULL,
  exit_code    INTEGER,
  slots        INTEGER NOT NULL,
  origin       INTEGER NOT NULL DEFAULT 0,
  detail       TEXT,
  node         TEXT  -- Only a cluster has names for them.
);
-- Failures outlive the runs around them, and so the chain that led to them.
CREATE INDEX run_failures ON run (task_key) WHERE status BETWEEN 3 AND 5;
CREATE INDEX run_latest_failures ON run (id) WHERE status BETWEEN 3 AND 5;

CREATE TABLE open_run (
  task_key       INTEGER NOT NULL,
  run_id         INTEGER NOT NULL,
  not_before     INTEGER,
  waits_its_turn INTEGER NOT NULL,
  asked_wait     INTEGER NOT NULL,
  retry_of       INTEGER NOT NULL,
  alert          TEXT,
  owner          TEXT,  -- NULL until it starts.
  process        TEXT,
  mutex          TEXT,
  timeout        INTEGER,
  kill           TEXT,
  PRIMARY KEY (task_key, run_id)
) WITHOUT ROWID;
CREATE UNIQUE INDEX open_run_mutex ON open_run (mutex) WHERE mutex IS NOT NULL;

CREATE TABLE output (
  run_id    INTEGER PRIMARY KEY,
  cut_at    INTEGER NOT NULL,
  cut_bytes INTEGER NOT NULL,
  bytes     BLOB NOT NULL
);

-- See Summons in core/include/tickd/engine/summons.hpp. Ids are not reused, so that no answer can meet a newer one.
CREATE TABLE summons (
  id           INTEGER PRIMARY KEY AUTOINCREMENT,
  kind         INTEGER NOT NULL,
  task         TEXT,
  task_id      INTEGER,
  scheduled_at INTEGER NOT NULL,
  text         TEXT
);

-- The requests that have been acted on. A restored task file hands out its ids again, hence the time.
CREATE TABLE answer (
  requested_at INTEGER NOT NULL,
  request_id   INTEGER NOT NULL,
  run_id       INTEGER NOT NULL,
  PRIMARY KEY (requested_at, request_id)
) WITHOUT ROWID;

CREATE TABLE service (
  id         INTEGER PRIMARY KEY,
  started_at INTEGER NOT NULL,
  seen_at    INTEGER NOT NULL,
  stopped    INTEGER NOT NULL
);

-- See NodeRecord in storage/include/tickd/storage/records.hpp. It has one row.
CREATE TABLE node (
  name        TEXT PRIMARY KEY,
  started_at  INTEGER NOT NULL,
  refused_at  INTEGER,
  refusal     TEXT,
  pid         INTEGER,  -- The rest are for a cluster.
  pid_space   TEXT,
  labels      TEXT,
  lease_until INTEGER,
  draining    INTEGER
);

CREATE VIEW runs AS
SELECT run.id AS id,
       coalesce(progress.task_id, progress.former_id) AS task_id,
       coalesce(progress.name, progress.former_name) AS task,
       strftime('%Y-%m-%dT%H:%M:%fZ', scheduled_at / 1000.0, 'unixepoch') AS scheduled_at,
       strftime('%Y-%m-%dT%H:%M:%fZ', started_at / 1000.0, 'unixepoch') AS started_at,
       strftime('%Y-%m-%dT%H:%M:%fZ', finished_at / 1000.0, 'unixepoch') AS finished_at,
       attempt,
       CASE status WHEN 0 THEN 'waiting' WHEN 1 THEN 'running' WHEN 2 THEN 'succeeded' WHEN 3 THEN 'failed'
                   WHEN 4 THEN 'timed_out' WHEN 5 THEN 'interrupted' WHEN 6 THEN 'killed' WHEN 7 THEN 'skipped'
                   ELSE 'missed' END AS status,
       exit_code,
       slots,
       detail,
       node
FROM run JOIN progress ON progress.key = run.task_key;

CREATE VIEW run_output AS
SELECT run_id,
       CASE cut_bytes WHEN 0 THEN CAST(bytes AS TEXT)
            ELSE substr(bytes, 1, cut_at) || char(10) || '[tickd: ' || cut_bytes || ' bytes cut here]' || char(10)
                 || substr(bytes, cut_at + 1) END AS output
FROM output;
