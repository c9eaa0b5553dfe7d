INSERT INTO tasks (name, cron, command) VALUES ('hello', '0/5 * * * * ?', 'echo "hello from run $TICKD_RUN_ID"');
INSERT INTO tasks (name, interval) VALUES ('heartbeat', '15s');
INSERT INTO tasks (name, run_at, argv) VALUES ('welcome', datetime('now'), '["echo", "this runs only once"]');
INSERT INTO tasks (name, cron, timezone, timeout, retries, command)
VALUES ('nightly', '30 2 * * *', 'Europe/Berlin', '1h', 2, 'df -h .');
