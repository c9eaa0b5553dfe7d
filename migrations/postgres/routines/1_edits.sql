-- The files of this folder are run, in order, after every migration. This one has what people's writes set off.
-- Those functions run as the owner, so that an editor needs rights to nothing but the table.

SELECT set_config('search_path', format('tickd_state, %s, pg_temp', relnamespace::regnamespace), true)
FROM pg_class WHERE oid = 'tasks'::regclass;

CREATE OR REPLACE FUNCTION tidy(value text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN nullif(btrim(value, E' \t\n\r'), '');

CREATE OR REPLACE FUNCTION duration_fault(value text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN tidy(value) ~ '^[0-9.+-]+$' THEN 'a bare number needs a unit, such as 500ms, 30s, 5m or 1h' END;

CREATE OR REPLACE FUNCTION time_fault(value text, zone text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
  is_time boolean := value ~ '^[0-9]{8}T';
BEGIN
  IF value ~ '^[0-9]+(\.[0-9]*)?$' THEN
    is_time := value::numeric BETWEEN 1e9 AND 1e11 OR value::numeric BETWEEN 1e12 AND 1e14;
  ELSIF value ~ '^(19[7-9]|[2-9][0-9]{2})[0-9]-(0[1-9]|1[0-2])-[0-9]{2}' THEN
    is_time := to_char((left(value, 8) || '01')::date + (substr(value, 9, 2)::integer - 1), 'YYYY-MM-DD') = left(value, 10);
  END IF;
  IF NOT is_time THEN
    RETURN 'not a time; use a real date in quotes, such as ''2027-03-05T09:30:00Z'', or Unix seconds or milliseconds';
  ELSIF value LIKE '____-%' AND substr(value, 11) !~ '[ZUG+-]' AND replace(zone, 'ETC/', '')
        NOT IN ('', 'UTC', 'Z', 'UCT', 'GMT', 'GMT0', 'GMT+0', 'GMT-0', 'GREENWICH', 'UNIVERSAL', 'ZULU') THEN
    RETURN 'could be UTC or the row''s timezone; add Z or an offset such as +01:00';
  END IF;
  RETURN NULL;
END $$;

-- The refusals of migrations/tasks/checks.sql. One test holds the two to the same words.
CREATE OR REPLACE FUNCTION check_task() RETURNS trigger LANGUAGE plpgsql
SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  schedules integer := num_nonnulls(tidy(NEW.cron), tidy(NEW.interval), tidy(NEW.fixed_delay), tidy(NEW.run_at),
                                    tidy(NEW.after_task));
  zone text := coalesce(upper(tidy(NEW.timezone)), '');
  fault text := CASE
    WHEN schedules = 0 THEN 'no schedule: set one of cron, interval, fixed_delay, run_at or after_task'
    WHEN schedules > 1
      THEN 'two schedules: keep one of cron, interval, fixed_delay, run_at and after_task, and set the others to NULL'
    WHEN num_nonnulls(tidy(NEW.command), tidy(NEW.argv), tidy(NEW.url), tidy(NEW.handler)) > 1
      THEN 'two actions: keep one of command, argv, url and handler, and set the others to NULL'
    WHEN tidy(NEW.url) !~* '^https?://' THEN 'url: must start with http:// or https://'
    WHEN upper(tidy(NEW.method)) NOT IN ('GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS')
      THEN 'method: use GET, HEAD, POST, PUT, PATCH, DELETE or OPTIONS'
    WHEN tidy(NEW.headers) !~ '^[\s\uFEFF]*\{' THEN 'headers: use a JSON object such as {"Accept": "text/plain"}'
    WHEN tidy(NEW.name) ~ '^[0-9]+$' THEN 'name: all digits would read as an id; add a letter'
    WHEN lower(tidy(NEW.enabled)) NOT IN ('1', '0', 'true', 'false', 't', 'f', 'yes', 'no', 'on', 'off')
      THEN 'enabled: use 1 or 0 (or true/false, t/f, yes/no, on/off)'
    WHEN lower(tidy(NEW.overlap)) NOT IN ('skip', 'queue', 'allow', 'replace')
      THEN 'overlap: use skip, queue, allow or replace'
    WHEN lower(tidy(NEW.missed)) NOT IN ('once', 'skip', 'all') THEN 'missed: use once, skip or all'
    WHEN tidy(NEW.retries) !~ '^0*([0-9]{1,6}|1000000)(\.0+)?$' THEN 'retries: use a whole number from 0 to 1000000'
    WHEN tidy(NEW.argv) !~ '^[\s\uFEFF]*\['
      THEN 'argv: use a JSON array such as ["echo", "hello"], or put a shell line in command'
    WHEN tidy(NEW.env) !~ '^[\s\uFEFF]*\{' THEN 'env: use a JSON object such as {"NAME": "value"}'
    WHEN length(concat(NEW.description, NEW.source, NEW.command, NEW.argv, NEW.url,
                       NEW.headers, NEW.input, NEW.env, NEW.workdir, NEW.tags)) > 20971520
      THEN 'the row is far too large: input holds 16 MiB, and no other column over 1 MiB'
    ELSE coalesce('interval: ' || duration_fault(NEW.interval), 'fixed_delay: ' || duration_fault(NEW.fixed_delay),
                  'jitter: ' || duration_fault(NEW.jitter), 'timeout: ' || duration_fault(NEW.timeout),
                  'retry_delay: ' || duration_fault(NEW.retry_delay),
                  'run_at: ' || time_fault(upper(tidy(NEW.run_at)), zone),
                  'start_at: ' || time_fault(upper(tidy(NEW.start_at)), zone),
                  'end_at: ' || time_fault(upper(tidy(NEW.end_at)), zone))
  END;
BEGIN
  IF fault IS NOT NULL THEN RAISE check_violation USING MESSAGE = fault; END IF;
  NEW.name := nullif(NEW.name, '');
  NEW.retries := split_part(NEW.retries, '.', 1);
  IF NEW.id IS NULL THEN NEW.id := nextval(pg_get_serial_sequence('tasks', 'id')); END IF;
  RETURN NEW;
END $$;

CREATE OR REPLACE FUNCTION announce(what text, task_ids bigint[] = NULL, node_name text = NULL) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO change (kind, ids, sender) VALUES (what, task_ids, node_name);
  NOTIFY tickd;
END $$;

CREATE OR REPLACE FUNCTION log_edit() RETURNS trigger LANGUAGE plpgsql
SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  most CONSTANT integer := 131072;
  counter regclass := pg_get_serial_sequence('tasks', 'id');
  ids bigint[];
BEGIN
  IF TG_OP <> 'TRUNCATE' THEN ids := ARRAY(SELECT id FROM written LIMIT most); END IF;
  IF ids IS NULL OR cardinality(ids) = most THEN
    PERFORM announce('all');
  ELSIF cardinality(ids) > 0 THEN
    PERFORM announce('edit', ids);
  END IF;
  -- An id that was given by hand is not handed out again. A counter that has just been set shows no last value.
  IF TG_OP IN ('INSERT', 'UPDATE') THEN
    PERFORM setval(counter, greatest(max(id), nextval(counter))) FROM written
    HAVING max(id) > coalesce(pg_sequence_last_value(counter), 0);
  END IF;
  RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION follow_rename() RETURNS trigger LANGUAGE plpgsql
SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF OLD.id <> NEW.id THEN PERFORM announce('edit', ARRAY[OLD.id]); END IF;
  IF EXISTS (SELECT FROM tickd_pauses) THEN
    UPDATE tickd_pauses SET task = NEW.name, task_id = NEW.id WHERE task = OLD.name OR (task IS NULL AND task_id = OLD.id);
  END IF;
  RETURN NULL;
END $$;

-- Without its row, a pause's slots would count as missed, and be caught up on.
CREATE OR REPLACE FUNCTION end_pause() RETURNS trigger LANGUAGE plpgsql
SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  UPDATE tickd_pauses SET resumed_at = clock_timestamp() WHERE id = OLD.id;
  RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION check_request() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF lower(trim(NEW.action)) IN ('run', 'kill') THEN RETURN NEW; END IF;
  RAISE check_violation USING MESSAGE = 'action: use run or kill';
END $$;

CREATE OR REPLACE FUNCTION log_order() RETURNS trigger LANGUAGE plpgsql
SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM announce('orders');
  RETURN NULL;
END $$;
