  -- No CHECK constraints, which OR IGNORE swallows, and no JSON functions, which need trusted_schema.
  SELECT CASE (coalesce(trim(NEW.cron), '') <> '') + (coalesce(trim(NEW.interval), '') <> '')
            + (coalesce(trim(NEW.fixed_delay), '') <> '') + (coalesce(trim(NEW.run_at), '') <> '')
            + (coalesce(trim(NEW.after_task), '') <> '')
    WHEN 1 THEN NULL
    WHEN 0 THEN RAISE(ABORT, 'no schedule: set one of cron, interval, fixed_delay, run_at or after_task (datetime() gives NULL for a modifier that it does not know)')
    ELSE RAISE(ABORT, 'two schedules: keep one of cron, interval, fixed_delay, run_at and after_task, and set the others to NULL')
  END;

  SELECT CASE
    WHEN (coalesce(trim(NEW.command), '') <> '') + (coalesce(trim(NEW.argv), '') <> '')
       + (coalesce(trim(NEW.url), '') <> '') + (coalesce(trim(NEW.handler), '') <> '') > 1
      THEN RAISE(ABORT, 'two actions: keep one of command, argv, url and handler, and set the others to NULL')
    WHEN NEW.url <> '' AND lower(substr(ltrim(NEW.url, char(32, 9, 10, 13)), 1, 7)) NOT IN ('', 'http://', 'https:/')
      THEN RAISE(ABORT, 'url: must start with http:// or https://')
    WHEN NEW.method <> '' AND upper(trim(NEW.method, char(32, 9, 10, 13)))
         NOT IN ('', 'GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS')
      THEN RAISE(ABORT, 'method: use GET, HEAD, POST, PUT, PATCH, DELETE or OPTIONS')
    WHEN NEW.headers <> '' AND substr(ltrim(NEW.headers, char(32, 9, 10, 13, 65279)), 1, 1) NOT IN ('', '{')
      THEN RAISE(ABORT, 'headers: use a JSON object such as {"Accept": "text/plain"}')
    WHEN trim(NEW.name) NOT GLOB '*[^0-9]*' AND trim(NEW.name) <> ''
      THEN RAISE(ABORT, 'name: all digits would read as an id; add a letter')
    WHEN NEW.enabled <> 1 AND lower(trim(NEW.enabled, char(32, 9, 10, 13)))
         NOT IN ('', '1', '0', 'true', 'false', 't', 'f', 'yes', 'no', 'on', 'off')
      THEN RAISE(ABORT, 'enabled: use 1 or 0 (or true/false, t/f, yes/no, on/off)')
    WHEN NEW.overlap <> '' AND lower(trim(NEW.overlap, char(32, 9, 10, 13))) NOT IN ('', 'skip', 'queue', 'allow', 'replace')
      THEN RAISE(ABORT, 'overlap: use skip, queue, allow or replace')
    WHEN NEW.missed <> '' AND lower(trim(NEW.missed, char(32, 9, 10, 13))) NOT IN ('', 'once', 'skip', 'all')
      THEN RAISE(ABORT, 'missed: use once, skip or all')
    WHEN trim(NEW.retries) GLOB '*[^0-9]*' OR CAST(NEW.retries AS INTEGER) > 1000000
      THEN RAISE(ABORT, 'retries: use a whole number from 0 to 1000000')
    WHEN NEW.argv <> '' AND substr(ltrim(NEW.argv, char(32, 9, 10, 13, 65279)), 1, 1) NOT IN ('', '[')
      THEN RAISE(ABORT, 'argv: use a JSON array such as ["echo", "hello"], or put a shell line in command')
    WHEN NEW.env <> '' AND substr(ltrim(NEW.env, char(32, 9, 10, 13, 65279)), 1, 1) NOT IN ('', '{')
      THEN RAISE(ABORT, 'env: use a JSON object such as {"NAME": "value"}')
  END;

  SELECT CASE col
    WHEN 'interval' THEN RAISE(ABORT, 'interval: a bare number needs a unit, such as 500ms, 30s, 5m or 1h')
    WHEN 'fixed_delay' THEN RAISE(ABORT, 'fixed_delay: a bare number needs a unit, such as 500ms, 30s, 5m or 1h')
    WHEN 'jitter' THEN RAISE(ABORT, 'jitter: a bare number needs a unit, such as 500ms, 30s, 5m or 1h')
    WHEN 'timeout' THEN RAISE(ABORT, 'timeout: a bare number needs a unit, such as 500ms, 30s, 5m or 1h')
    ELSE RAISE(ABORT, 'retry_delay: a bare number needs a unit, such as 500ms, 30s, 5m or 1h')
  END
  FROM (SELECT 'interval' AS col, NEW.interval AS val UNION ALL SELECT 'fixed_delay', NEW.fixed_delay
        UNION ALL SELECT 'jitter', NEW.jitter UNION ALL SELECT 'timeout', NEW.timeout
        UNION ALL SELECT 'retry_delay', NEW.retry_delay)
  WHERE val <> '' AND trim(val) <> '' AND trim(val, char(32, 9, 10, 13)) NOT GLOB '*[^0-9.+-]*';

  SELECT CASE
    WHEN NOT CASE
      WHEN val NOT GLOB '*[^0-9.]*'
        THEN CAST(val AS REAL) BETWEEN 1e9 AND 1e11 OR CAST(val AS REAL) BETWEEN 1e12 AND 1e14
      WHEN val GLOB '[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]T*' THEN 1
      ELSE val >= '1970' AND date(substr(val, 1, 10), '+0 days') IS substr(val, 1, 10)
    END THEN CASE col
      WHEN 'run_at' THEN RAISE(ABORT, 'run_at: not a time; use a real date in quotes, such as ''2027-03-05T09:30:00Z'', or Unix seconds or milliseconds')
      WHEN 'start_at' THEN RAISE(ABORT, 'start_at: not a time; use a real date in quotes, such as ''2027-03-05T09:30:00Z'', or Unix seconds or milliseconds')
      ELSE RAISE(ABORT, 'end_at: not a time; use a real date in quotes, such as ''2027-03-05T09:30:00Z'', or Unix seconds or milliseconds')
    END
    WHEN val GLOB '????-*' AND substr(val, 11) NOT GLOB '*[ZUG+-]*'
         AND replace(upper(trim(NEW.timezone, char(32, 9, 10, 13))), 'ETC/', '')
             NOT IN ('', 'UTC', 'Z', 'UCT', 'GMT', 'GMT0', 'GMT+0', 'GMT-0', 'GREENWICH', 'UNIVERSAL', 'ZULU')
    THEN CASE col
      WHEN 'run_at' THEN RAISE(ABORT, 'run_at: could be UTC or the row''s timezone; add Z or an offset such as +01:00')
      WHEN 'start_at' THEN RAISE(ABORT, 'start_at: could be UTC or the row''s timezone; add Z or an offset such as +01:00')
      ELSE RAISE(ABORT, 'end_at: could be UTC or the row''s timezone; add Z or an offset such as +01:00')
    END
  END
  FROM (SELECT col, upper(trim(raw, char(32, 9, 10, 13))) AS val
        FROM (SELECT 'run_at' AS col, NEW.run_at AS raw UNION ALL SELECT 'start_at', NEW.start_at
              UNION ALL SELECT 'end_at', NEW.end_at)
        WHERE raw <> '')
  WHERE val <> '';
