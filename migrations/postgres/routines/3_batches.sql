-- The engine's writes. A batch of any size takes the same few statements.

-- These two return the keys of the tasks that they wrote.
CREATE OR REPLACE FUNCTION write_positions(positions position_row[]) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
  won bigint[];
BEGIN
  WITH written AS (
    UPDATE progress AS p
    SET (version, wake_at, cursor, last_slot, delayed_until, last_success, clock_node, clock_daemon, clock_stepped,
         open_runs, finished_runs, last_finished_run)
      = (n.version + 1, n.wake_at, n.cursor, n.last_slot, n.delayed_until, n.last_success, n.clock_node,
         n.clock_daemon, n.clock_stepped, n.open_runs, n.finished_runs, n.last_finished_run)
    FROM unnest(positions) AS n WHERE p.key = n.key AND p.version = n.version RETURNING p.key)
  SELECT array_agg(key) INTO won FROM written;
  RETURN won;
END $$;

-- These have their new versions. A task that is stored already must have won its position.
CREATE OR REPLACE FUNCTION write_footings(footings progress[], stored bigint[]) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
  added bigint[];
BEGIN
  UPDATE progress AS p
  SET (task_id, name, standing, deleted_at, fingerprint, anchor, boot, alerted_at, stuck_at, was_rescheduled,
       started_ahead, former_id, former_name)
    = (n.task_id, n.name, n.standing, n.deleted_at, n.fingerprint, n.anchor, n.boot, n.alerted_at, n.stuck_at,
       n.was_rescheduled, n.started_ahead, coalesce(p.task_id, p.former_id),
       CASE WHEN n.task_id IS NULL THEN coalesce(p.name, p.former_name) END)
  FROM unnest(footings) AS n WHERE p.key = n.key AND n.version > 1 AND n.key = ANY (stored);
  WITH written AS (
    INSERT INTO progress SELECT * FROM unnest(footings) WHERE version = 1 ON CONFLICT DO NOTHING RETURNING key)
  SELECT array_agg(key) INTO added FROM written;
  RETURN added;
END $$;

CREATE OR REPLACE FUNCTION write_runs(new_runs run[], old_runs run[], opens open_run[], outputs output_row[],
                                      lost bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF new_runs <> '{}' THEN INSERT INTO run SELECT * FROM unnest(new_runs) WHERE task_key <> ALL (lost); END IF;
  IF old_runs <> '{}' THEN
    WITH written AS (
      UPDATE run AS r
      SET (status, ordinal, previous, started_at, finished_at, exit_code, detail, node)
        = (n.status, n.ordinal, n.previous, n.started_at, n.finished_at, n.exit_code, n.detail,
           CASE WHEN n.node IS NOT NULL THEN coalesce(r.node, n.node) END)
      FROM unnest(old_runs) AS n WHERE r.id = n.id AND n.task_key <> ALL (lost))
    DELETE FROM open_run AS o USING unnest(old_runs) AS n
    WHERE n.ordinal IS NOT NULL AND (o.task_key, o.run_id) = (n.task_key, n.id) AND n.task_key <> ALL (lost);
  END IF;
  IF opens <> '{}' THEN
    INSERT INTO open_run SELECT * FROM unnest(opens) WHERE task_key <> ALL (lost)
    ON CONFLICT (task_key, run_id) DO UPDATE SET (not_before, owner, process, mutex, timeout, kill)
      = (excluded.not_before, excluded.owner, excluded.process, excluded.mutex, excluded.timeout, excluded.kill);
  END IF;
  IF outputs <> '{}' THEN
    INSERT INTO output SELECT run_id, cut_at, cut_bytes, bytes FROM unnest(outputs) WHERE task_key <> ALL (lost)
    ON CONFLICT (run_id) DO UPDATE SET (cut_at, cut_bytes, bytes) = (excluded.cut_at, excluded.cut_bytes, excluded.bytes);
  END IF;
END $$;

-- Raises unique_violation if one has been answered already.
CREATE OR REPLACE FUNCTION write_summonses(sent summons_row[], answers answer_row[], lost bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  taken bigint[] := ARRAY(SELECT id FROM unnest(answers) WHERE requested_at IS NULL AND task_key <> ALL (lost));
  deleted bigint;
BEGIN
  DELETE FROM summons WHERE id = ANY (taken);
  GET DIAGNOSTICS deleted = ROW_COUNT;
  IF deleted < cardinality(taken) THEN RAISE unique_violation; END IF;
  INSERT INTO answer SELECT requested_at, id, run_id FROM unnest(answers)
  WHERE requested_at IS NOT NULL AND task_key <> ALL (lost);
  INSERT INTO summons (kind, task, task_id, scheduled_at, text)
  SELECT kind, task, task_id, scheduled_at, text FROM unnest(sent) WHERE task_key <> ALL (lost);
END $$;

-- Returns the keys of the tasks that lost. A single NULL says that nothing was written, because a name, mutex or
-- summons was taken: smaller batches then find out whose.
CREATE OR REPLACE FUNCTION commit_batch(who text, seen_epoch bigint, keys bigint[], positions position_row[],
                                        footings progress[], new_runs run[], old_runs run[], opens open_run[],
                                        outputs output_row[], sent summons_row[], answers answer_row[], nudges bigint[])
RETURNS SETOF bigint LANGUAGE plpgsql AS $$
DECLARE
  won bigint[];
  lost bigint[] := '{}';
BEGIN
  PERFORM pg_advisory_xact_lock_shared(roster_lock());
  IF seen_epoch <> (SELECT epoch FROM tickd_state_meta) THEN
    RETURN QUERY SELECT unnest(keys);
    RETURN;
  END IF;
  won := write_positions(positions);
  IF footings <> '{}' THEN won := won || write_footings(footings, won); END IF;
  IF cardinality(won) IS DISTINCT FROM cardinality(keys) THEN
    lost := ARRAY(SELECT unnest(keys) EXCEPT SELECT unnest(won));
    RETURN QUERY SELECT unnest(lost);
  END IF;
  PERFORM write_runs(new_runs, old_runs, opens, outputs, lost);
  IF sent <> '{}' OR answers <> '{}' THEN
    PERFORM write_summonses(sent, answers, lost);
    PERFORM announce('orders', NULL, who);
  END IF;
  IF nudges <> '{}' THEN PERFORM announce('nudge', nudges, who); END IF;
EXCEPTION WHEN unique_violation OR deadlock_detected THEN
  RETURN NEXT NULL;
END $$;

CREATE OR REPLACE FUNCTION dismiss(answers answer_row[]) RETURNS void LANGUAGE sql AS $$
  DELETE FROM summons WHERE id IN (SELECT id FROM unnest(answers) WHERE requested_at IS NULL);
  INSERT INTO answer SELECT requested_at, id, 0 FROM unnest(answers) WHERE requested_at IS NOT NULL ON CONFLICT DO NOTHING;
  SELECT announce('orders');
$$;

-- As storage/src/sqlite/sweeper.cpp, which would take a round trip for each task.
CREATE OR REPLACE FUNCTION sweep_runs(most bigint, kept_runs bigint, kept_failures bigint, too_old bigint,
                                      deleted_before bigint, OUT deleted bigint, OUT pass_ended boolean)
LANGUAGE plpgsql AS $$
DECLARE
  first_id bigint;
  last_id bigint;
  expired tid[];
BEGIN
  SET LOCAL synchronous_commit = off;
  SELECT swept_until INTO first_id FROM sweep FOR UPDATE;
  DELETE FROM progress WHERE key = ANY (ARRAY(
    SELECT key FROM progress WHERE deleted_at < deleted_before AND open_runs = 0 LIMIT most FOR UPDATE SKIP LOCKED));
  GET DIAGNOSTICS deleted = ROW_COUNT;

  SELECT max(id), count(*) < most, array_agg(place) FILTER (WHERE ordinal IS NOT NULL AND (
           key IS NULL OR finished_at < too_old OR (finished_runs - ordinal >= kept_runs AND (
             status NOT BETWEEN 3 AND 5 OR kept_failures = (
               SELECT count(*) FROM (SELECT FROM run WHERE task_key = key AND status BETWEEN 3 AND 5 AND id > seen.id
                                     LIMIT kept_failures) AS later)))))
  INTO last_id, pass_ended, expired
  FROM (SELECT ctid AS place, id, task_key, status, ordinal, finished_at FROM run WHERE id > first_id ORDER BY id LIMIT most) AS seen
  LEFT JOIN progress ON key = task_key;

  DELETE FROM run WHERE ctid = ANY (expired);
  DELETE FROM output WHERE run_id > first_id AND run_id <= last_id AND NOT EXISTS (SELECT FROM run WHERE id = run_id);
  deleted := deleted + coalesce(cardinality(expired), 0);
  UPDATE sweep SET swept_until = CASE WHEN pass_ended THEN 0 ELSE last_id END;
END $$;
