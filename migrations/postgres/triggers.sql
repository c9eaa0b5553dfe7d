-- Not a numbered migration: tickd runs this after each, and whenever a trigger of tasks is missing or disabled.

CREATE INDEX IF NOT EXISTS tickd_followers ON tasks (btrim(after_task, E' \t\n\r')) WHERE after_task <> '';

CREATE OR REPLACE TRIGGER tickd_check BEFORE INSERT OR UPDATE ON tasks FOR EACH ROW EXECUTE FUNCTION check_task();
CREATE OR REPLACE TRIGGER tickd_log_insert AFTER INSERT ON tasks REFERENCING NEW TABLE AS written
  EXECUTE FUNCTION log_edit();
CREATE OR REPLACE TRIGGER tickd_log_update AFTER UPDATE ON tasks REFERENCING NEW TABLE AS written
  EXECUTE FUNCTION log_edit();
CREATE OR REPLACE TRIGGER tickd_log_delete AFTER DELETE ON tasks REFERENCING OLD TABLE AS written
  EXECUTE FUNCTION log_edit();
CREATE OR REPLACE TRIGGER tickd_log_truncate AFTER TRUNCATE ON tasks EXECUTE FUNCTION log_edit();
CREATE OR REPLACE TRIGGER tickd_rename AFTER UPDATE ON tasks FOR EACH ROW
  WHEN (OLD.name IS DISTINCT FROM NEW.name OR OLD.id <> NEW.id) EXECUTE FUNCTION follow_rename();

-- Bulk loaders switch ordinary triggers off with session_replication_role.
ALTER TABLE tasks ENABLE ALWAYS TRIGGER tickd_check, ENABLE ALWAYS TRIGGER tickd_log_insert,
  ENABLE ALWAYS TRIGGER tickd_log_update, ENABLE ALWAYS TRIGGER tickd_log_delete,
  ENABLE ALWAYS TRIGGER tickd_log_truncate, ENABLE ALWAYS TRIGGER tickd_rename;

CREATE OR REPLACE TRIGGER tickd_end_pause BEFORE DELETE ON tickd_pauses FOR EACH ROW
  WHEN (OLD.resumed_at IS NULL AND coalesce(OLD.until > clock_timestamp(), true)) EXECUTE FUNCTION end_pause();
CREATE OR REPLACE TRIGGER tickd_log_pause AFTER INSERT OR UPDATE OR TRUNCATE ON tickd_pauses
  EXECUTE FUNCTION log_order();
CREATE OR REPLACE TRIGGER tickd_check_request BEFORE INSERT ON tickd_requests FOR EACH ROW
  EXECUTE FUNCTION check_request();
CREATE OR REPLACE TRIGGER tickd_log_request AFTER INSERT ON tickd_requests EXECUTE FUNCTION log_order();
