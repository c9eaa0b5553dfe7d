    WHEN NEW.{column} <> '' AND NOT CASE
        WHEN NEW.{column} GLOB '2???-??-??*' THEN date(substr(NEW.{column}, 1, 10), '+0 days') IS CAST(substr(NEW.{column}, 1, 10) AS TEXT)
        WHEN {value} = '' OR {value} GLOB '[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]T*' THEN 1
        WHEN {value} NOT GLOB '*[^0-9.]*'
          THEN CAST({value} AS REAL) BETWEEN 1e9 AND 1e11 OR CAST({value} AS REAL) BETWEEN 1e12 AND 1e14
        ELSE {value} >= '1970' AND date(substr({value}, 1, 10), '+0 days') IS substr({value}, 1, 10)
      END
      THEN RAISE(ABORT, '{column}: not a time; use a real date in quotes, such as ''2027-03-05T09:30:00Z'', or Unix seconds or milliseconds')
    WHEN NEW.{column} <> '' AND NEW.timezone <> '' AND {value} GLOB '????-*' AND substr({value}, 11) NOT GLOB '*[ZUG+-]*'
         AND replace(upper(trim(NEW.timezone, char(32, 9, 10, 13))), 'ETC/', '')
             NOT IN ('', 'UTC', 'Z', 'UCT', 'GMT', 'GMT0', 'GMT+0', 'GMT-0', 'GREENWICH', 'UNIVERSAL', 'ZULU')
      THEN RAISE(ABORT, '{column}: could be UTC or the row''s timezone; add Z or an offset such as +01:00')
