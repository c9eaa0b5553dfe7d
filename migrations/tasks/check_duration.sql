    WHEN NEW.{column} <> '' AND NEW.{column} NOT GLOB '*[a-z]' AND trim(NEW.{column}) <> ''
         AND trim(NEW.{column}, char(32, 9, 10, 13)) NOT GLOB '*[^0-9.+-]*'
      THEN RAISE(ABORT, '{column}: a bare number needs a unit, such as 500ms, 30s, 5m or 1h')
