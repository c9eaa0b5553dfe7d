-- Not a numbered migration: tickd runs this whenever the file's triggers differ from it, as they do after an
-- upgrade, or after an editor has rebuilt the table. The build puts checks.sql in place of each {checks}.

-- The ids of written rows, in order. It is append-only because a statement's OR IGNORE or OR ABORT would
-- override any conflict policy of ours.
CREATE TABLE IF NOT EXISTS tickd_changes (seq INTEGER PRIMARY KEY, task_id INTEGER);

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
