  -- No CHECK constraints, which OR IGNORE swallows, and no JSON functions, which need trusted_schema. Every write
  -- pays for these, so there are no subqueries, and a cheap test comes before each function call.
  SELECT CASE (coalesce(trim(NEW.cron), '') <> '') + (coalesce(trim(NEW.interval), '') <> '')
            + (coalesce(trim(NEW.fixed_delay), '') <> '') + (coalesce(trim(NEW.run_at), '') <> '')
            + (coalesce(trim(NEW.after_task), '') <> '')
    WHEN 1 THEN NULL
    WHEN 0 THEN RAISE(ABORT, 'no schedule: set one of cron, interval, fixed_delay, run_at or after_task (datetime() gives NULL for a modifier that it does not know)')
    ELSE RAISE(ABORT, 'two schedules: keep one of cron, interval, fixed_delay, run_at and after_task, and set the others to NULL')
  END;

  SELECT CASE
    WHEN (NEW.command NOT NULL) + (NEW.argv NOT NULL) + (NEW.url NOT NULL) + (NEW.handler NOT NULL) > 1
     AND (coalesce(trim(NEW.command), '') <> '') + (coalesce(trim(NEW.argv), '') <> '')
       + (coalesce(trim(NEW.url), '') <> '') + (coalesce(trim(NEW.handler), '') <> '') > 1
      THEN RAISE(ABORT, 'two actions: keep one of command, argv, url and handler, and set the others to NULL')
    WHEN NEW.url <> '' AND NEW.url NOT GLOB 'https://*'
         AND lower(substr(ltrim(NEW.url, char(32, 9, 10, 13)), 1, 7)) NOT IN ('', 'http://', 'https:/')
      THEN RAISE(ABORT, 'url: must start with http:// or https://')
    WHEN NEW.method <> '' AND upper(trim(NEW.method, char(32, 9, 10, 13)))
         NOT IN ('', 'GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS')
      THEN RAISE(ABORT, 'method: use GET, HEAD, POST, PUT, PATCH, DELETE or OPTIONS')
    WHEN NEW.headers <> '' AND NEW.headers NOT GLOB '{*'
         AND substr(ltrim(NEW.headers, char(32, 9, 10, 13, 65279)), 1, 1) NOT IN ('', '{')
      THEN RAISE(ABORT, 'headers: use a JSON object such as {"Accept": "text/plain"}')
    WHEN NEW.name <> '' AND NEW.name NOT GLOB '[a-zA-Z]*' AND trim(NEW.name) NOT GLOB '*[^0-9]*' AND trim(NEW.name) <> ''
      THEN RAISE(ABORT, 'name: all digits would read as an id; add a letter')
    WHEN NEW.enabled <> 1 AND lower(trim(NEW.enabled, char(32, 9, 10, 13)))
         NOT IN ('', '1', '0', 'true', 'false', 't', 'f', 'yes', 'no', 'on', 'off')
      THEN RAISE(ABORT, 'enabled: use 1 or 0 (or true/false, t/f, yes/no, on/off)')
    WHEN NEW.overlap <> 'skip' AND NEW.overlap <> 'allow'
         AND lower(trim(NEW.overlap, char(32, 9, 10, 13))) NOT IN ('', 'skip', 'queue', 'allow', 'replace')
      THEN RAISE(ABORT, 'overlap: use skip, queue, allow or replace')
    WHEN NEW.missed <> 'skip' AND lower(trim(NEW.missed, char(32, 9, 10, 13))) NOT IN ('', 'once', 'skip', 'all')
      THEN RAISE(ABORT, 'missed: use once, skip or all')
    WHEN NEW.retries NOT NULL AND (trim(NEW.retries) GLOB '*[^0-9]*' OR CAST(NEW.retries AS INTEGER) > 1000000)
      THEN RAISE(ABORT, 'retries: use a whole number from 0 to 1000000')
    WHEN NEW.argv <> '' AND NEW.argv NOT GLOB '[[]*'
         AND substr(ltrim(NEW.argv, char(32, 9, 10, 13, 65279)), 1, 1) NOT IN ('', '[')
      THEN RAISE(ABORT, 'argv: use a JSON array such as ["echo", "hello"], or put a shell line in command')
    WHEN NEW.env <> '' AND NEW.env NOT GLOB '{*'
         AND substr(ltrim(NEW.env, char(32, 9, 10, 13, 65279)), 1, 1) NOT IN ('', '{')
      THEN RAISE(ABORT, 'env: use a JSON object such as {"NAME": "value"}')
    -- The daemon must read a row to find it invalid, so one that could exhaust its memory is refused here.
    WHEN length(printf('%s%s%s%s%s%s%s%s%s%s',
                       NEW.description, NEW.source, NEW.command, NEW.argv, NEW.url,
                       NEW.headers, NEW.input, NEW.env, NEW.workdir, NEW.tags)) > 20971520
      THEN RAISE(ABORT, 'the row is far too large: input holds 16 MiB, and no other column over 1 MiB')
{column_checks}  END;
