-- Not a numbered migration: tickd runs this whenever the file's triggers differ from it, as they do after an
-- upgrade, or after an editor has rebuilt the table. The build puts checks.sql in place of each {checks},
-- with check_duration.sql and check_time.sql once for each column of their kind.

-- The ids of written rows, in order. It is append-only because a statement's OR IGNORE or OR ABORT would
-- override any conflict policy of ours.
CREATE TABLE IF NOT EXISTS tickd_changes (seq INTEGER PRIMARY KEY, task_id INTEGER);

DROP INDEX IF EXISTS tickd_followers;
CREATE INDEX tickd_followers ON tasks (trim(after_task, char(32, 9, 10, 13))) WHERE after_task <> '';

-- A reader that falls further behind than this reads every row instead.
CREATE TRIGGER tickd_trim_changes AFTER INSERT ON tickd_changes WHEN NEW.seq % 1024 = 0 BEGIN
  DELETE FROM tickd_changes WHERE seq <= NEW.seq - 131072;
END;

CREATE TRIGGER tickd_check_insert BEFORE INSERT ON tasks BEGIN
{checks}
END;

CREATE TRIGGER tickd_check_update BEFORE UPDATE ON tasks BEGIN
{checks}
END;

CREATE TRIGGER tickd_log_insert AFTER INSERT ON tasks BEGIN
  SELECT RAISE(ABORT, 'id: none was assigned; rebuild the tasks table with id INTEGER PRIMARY KEY AUTOINCREMENT')
  WHERE NEW.id IS NULL;
  INSERT INTO tickd_changes (task_id) VALUES (NEW.id);
END;

CREATE TRIGGER tickd_log_update AFTER UPDATE ON tasks BEGIN
  INSERT INTO tickd_changes (task_id) VALUES (NEW.id);
  INSERT INTO tickd_changes (task_id) SELECT OLD.id WHERE OLD.id IS NOT NEW.id;
END;

CREATE TRIGGER tickd_log_delete AFTER DELETE ON tasks BEGIN
  INSERT INTO tickd_changes (task_id) VALUES (OLD.id);
END;

-- An empty name counts as none, so it must not take part in UNIQUE.
CREATE TRIGGER tickd_blank_insert AFTER INSERT ON tasks WHEN NEW.name = '' BEGIN
  UPDATE tasks SET name = NULL WHERE id = NEW.id;
END;

CREATE TRIGGER tickd_blank_update AFTER UPDATE OF name ON tasks WHEN NEW.name = '' BEGIN
  UPDATE tasks SET name = NULL WHERE id = NEW.id;
END;

-- Pauses and requests. A NULL in the change log stands for a write to either.
-- Triggers on these tables must not name tasks: SQLite would then refuse to rename a rebuilt table to it.
CREATE TRIGGER tickd_check_pause BEFORE INSERT ON tickd_pauses
WHEN NEW.until <> '' AND (NEW.until NOT GLOB '????-??-??*' OR datetime(NEW.until) IS NULL) BEGIN
  SELECT RAISE(ABORT, 'until: not a time; use one such as ''2027-03-05T09:30:00Z'' or datetime(''now'', ''+2 hours'')');
END;

CREATE TRIGGER tickd_log_pause AFTER INSERT ON tickd_pauses BEGIN
  DELETE FROM tickd_pauses WHERE datetime(coalesce(resumed_at, until)) < datetime('now', '-90 days');
  INSERT INTO tickd_changes (task_id) VALUES (NULL);
END;

CREATE TRIGGER tickd_log_resume AFTER UPDATE ON tickd_pauses BEGIN
  INSERT INTO tickd_changes (task_id) VALUES (NULL);
END;

-- Deleting an active pause only ends it: without its row, its slots would count as missed, and be caught up on.
CREATE TRIGGER tickd_delete_pause BEFORE DELETE ON tickd_pauses
WHEN OLD.resumed_at IS NULL AND coalesce(datetime(OLD.until) > datetime('now'), 1) BEGIN
  UPDATE tickd_pauses SET resumed_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now') WHERE id = OLD.id;
  SELECT RAISE(IGNORE);
END;

CREATE TRIGGER tickd_move_pause AFTER UPDATE ON tasks WHEN OLD.name IS NOT NEW.name OR OLD.id IS NOT NEW.id BEGIN
  UPDATE tickd_pauses SET task = nullif(NEW.name, ''), task_id = NEW.id WHERE task = OLD.name OR (task IS NULL AND task_id = OLD.id);
END;

CREATE TRIGGER tickd_check_request BEFORE INSERT ON tickd_requests
WHEN lower(trim(coalesce(NEW.action, ''))) NOT IN ('run', 'kill') BEGIN
  SELECT RAISE(ABORT, 'action: use run or kill');
END;

CREATE TRIGGER tickd_log_request AFTER INSERT ON tickd_requests BEGIN
  DELETE FROM tickd_requests WHERE id <= NEW.id - 131072;
  INSERT INTO tickd_changes (task_id) VALUES (NULL);
END;
