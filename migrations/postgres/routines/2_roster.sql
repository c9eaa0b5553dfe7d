-- Who is a node. Each call is a transaction of its own, so that one that freezes holds no lock.

CREATE OR REPLACE FUNCTION now_ms() RETURNS bigint LANGUAGE sql VOLATILE
RETURN floor(extract(epoch FROM clock_timestamp()) * 1000);

-- An advisory lock's key: "tickd" in ASCII. Commits share it, and a change to the roster takes it alone.
CREATE OR REPLACE FUNCTION roster_lock() RETURNS bigint LANGUAGE sql IMMUTABLE RETURN 499985378148;

-- Waits for the commits that are under way, and makes all lose that were decided before now.
CREATE OR REPLACE FUNCTION fence() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(roster_lock());
  UPDATE tickd_state_meta SET epoch = epoch + 1;
  NOTIFY tickd;
END $$;

-- Returns NULL, or the end of the lease of another daemon that has the name.
CREATE OR REPLACE FUNCTION join_roster(who text, own_token bigint, own_lease bigint, own_labels text, own_zone text,
                                       own_pid bigint, own_pid_space text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  other node;
BEGIN
  PERFORM pg_advisory_xact_lock(roster_lock());
  SELECT * INTO other FROM node WHERE name = who FOR UPDATE;
  IF other.token <> own_token AND other.lease_until > now_ms() THEN RETURN other.lease_until; END IF;
  IF other.token IS DISTINCT FROM own_token THEN
    -- Otherwise a task would be rescheduled each time that it changed hands.
    SELECT * INTO other FROM node WHERE name <> who AND zone <> own_zone AND lease_until > now_ms();
    IF FOUND THEN
      RAISE 'timezone: node % has %, and this one %; give all nodes the same timezone setting', other.name, other.zone, own_zone;
    END IF;
  END IF;
  INSERT INTO node (name, started_at) VALUES (who, now_ms()) ON CONFLICT DO NOTHING;
  UPDATE node SET (token, lease, lease_until, labels, zone, pid, pid_space, draining)
                = (own_token, own_lease, now_ms() + own_lease, own_labels, own_zone, own_pid, own_pid_space, 0)
  WHERE name = who;
  PERFORM fence();
  RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION drain(who text, own_token bigint, is_draining bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM fence();
  UPDATE node SET draining = is_draining WHERE name = who AND token = own_token;
END $$;

CREATE OR REPLACE FUNCTION leave_roster(who text, own_token bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM fence();
  DELETE FROM node WHERE name = who AND token = own_token;
END $$;

-- Does nothing if the lease has been renewed since it was seen.
CREATE OR REPLACE FUNCTION evict(who text, seen_lease_until bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(roster_lock());
  DELETE FROM node WHERE name = who AND coalesce(lease_until, 0) = seen_lease_until AND seen_lease_until <= now_ms();
  IF FOUND THEN PERFORM fence(); END IF;
END $$;

-- Deletes what no reader needs any more. A restored dump may hold transaction ids from another server's future.
CREATE OR REPLACE FUNCTION tidy_up(old_snapshot pg_snapshot) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF NOT pg_try_advisory_xact_lock(roster_lock() + 1) THEN RETURN; END IF;
  DELETE FROM change WHERE xid < pg_snapshot_xmin(old_snapshot) OR xid >= pg_snapshot_xmax(pg_current_snapshot());
  DELETE FROM answer WHERE requested_at < now_ms() - 30 * 86400000::bigint;
  DELETE FROM tickd_requests WHERE requested_at < now() - interval '1 day';
  DELETE FROM tickd_pauses WHERE coalesce(resumed_at, until) < now() - interval '90 days';
END $$;
