// Every answer here is also held against docs/openapi.json, and every operation there must be called.

import Ajv from "ajv/dist/2020.js";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { request } from "node:http";
import { connect } from "node:net";
import test from "node:test";
import { BLOCK, eventually, startDaemon } from "./daemon.js";

const spec = JSON.parse(readFileSync("docs/openapi.json"));
const ajv = new Ajv({ strict: false });
const uncalled = new Set(
  Object.values(spec.paths).flatMap((methods) => Object.values(methods).map((each) => each.operationId)),
);

function checkAgainstSpec(method, url, status, body) {
  const path = Object.keys(spec.paths).find((each) =>
    new RegExp(`^${each.replace(/{\w+}/, "[^/]+")}$`).test(url.pathname),
  );
  const operation = spec.paths[path][method.toLowerCase()];
  const documented = operation.responses[status];
  assert.ok(documented, `${method} ${path} does not document ${status}: ${JSON.stringify(body)}`);
  const schema = (documented.$ref ? spec.components.responses.Error : documented).content?.["application/json"]?.schema;
  if (schema)
    assert.ok(ajv.validate({ ...schema, components: spec.components }, body), `${method} ${path}: ${ajv.errorsText()}`);
  if (status < 300) uncalled.delete(operation.operationId);
}

/** Gives a function that makes a request such as "GET /api/tasks", and asserts its status. */
const clientOf = (daemon, token = daemon.token) =>
  async function (line, status, sent, headers = {}) {
    const [method, target] = line.split(" ");
    const url = new URL(target, daemon.url);
    const body = typeof sent === "string" ? sent : JSON.stringify(sent);
    const response = await fetch(url, { method, body, headers: { Authorization: `Bearer ${token}`, ...headers } });
    const answer =
      response.headers.get("content-type") === "application/json" ? await response.json() : await response.text();
    assert.equal(response.status, status, `${line}: ${JSON.stringify(answer)}`);
    checkAgainstSpec(method, url, status, answer);
    return answer;
  };

const fill = (count, columns, values) =>
  `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count}) INSERT INTO tasks (${columns}) SELECT ${values} FROM n`;

async function allPages(api, target, key) {
  const items = [];
  for (let after = ""; after !== null;) {
    const page = await api(`GET ${target}&after=${after}`, 200);
    items.push(...page[key]);
    after = page.after;
  }
  return items;
}

test("tasks are added, changed and deleted, and errors name their field", async (t) => {
  const daemon = await startDaemon(t);
  const api = clientOf(daemon);
  const wanted = { name: "a/b c", cron: "30 2 * * *", argv: ["echo"], env: { A: "1" }, retries: 2 };
  assert.equal((await api("POST /api/tasks?dry_run=1", 200, wanted)).next.length, 3);
  await api("POST /api/tasks?dry_run", 200, wanted);
  assert.equal(daemon.sql("SELECT count(*) FROM tasks"), "0");
  assert.match((await api("POST /api/tasks", 400, '{"cron": "@daily",}')).error.message, /at byte 19/);
  await api("POST /api/tasks", 201, wanted);
  for (const [body, status, field] of [
    [wanted, 409, "name"],
    [{ cron: "0 25 * * *" }, 422, "cron"],
    [{ interval: 60 }, 422, "interval"],
    [{ cron: "@daily", timout: "1h" }, 422, "timout"],
    ["[", 400, null],
    ['{"retries": 1e999}', 400, null],
    [`{"input": ${"[".repeat(1e5)}`, 400, null],
  ]) {
    assert.equal((await api("POST /api/tasks", status, body)).error.field, field);
  }
  const task = await api("GET /api/tasks/a%2Fb%20c", 200);
  assert.equal((await api("PATCH /api/tasks/1", 200, { ...task, retries: null })).retries, null);
  await api("PATCH /api/tasks/1", 412, { ...task, timeout: "1h" });
  await api("DELETE /api/tasks/1", 412, undefined, { "If-Match": `"${task.version}"` });
  await api("DELETE /api/tasks/1", 204);
  await api("GET /api/tasks/1", 404);
  const { columns } = await api("GET /api/columns", 200);
  assert.deepEqual(
    columns.map((column) => column.name),
    Object.keys(spec.components.schemas.Columns.properties),
  );
});

test("pages leave out and repeat nothing", async (t) => {
  const daemon = await startDaemon(t, { flags: ["--history-runs", "100000"] });
  const api = clientOf(daemon);
  daemon.sql(fill(9000, "name, cron, tags", "'t' || i, '@yearly', iif(i % 1000 = 0, 'x, Odd_1', 'odd-1')"));
  assert.equal((await allPages(api, "/api/tasks?limit=1000", "tasks")).length, 9000);
  assert.equal((await allPages(api, "/api/tasks?q=odd_&limit=2", "tasks")).length, 9);
  assert.equal((await allPages(api, "/api/tasks?tag=x&state=scheduled", "tasks")).length, 9);
  assert.equal((await api("GET /api/tasks?limt=5", 400)).error.field, "limt");

  daemon.tickd(
    "add",
    "busy",
    "--interval",
    "5ms",
    "--overlap",
    "queue",
    "--",
    "sleep 0.03; test $((TICKD_RUN_ID % 2)) = 0",
  );
  await daemon.hasRuns("started_at NOT NULL", 10);
  daemon.tickd("disable", "busy");
  await eventually(async () => (await api("GET /api/status", 200)).running === 0);
  const ids = async (target) =>
    (await allPages(api, target, "runs"))
      .map((run) => run.id)
      .sort((a, b) => a - b)
      .join("\n");
  for (const target of ["/api/runs?limit=7", "/api/runs?task=busy&limit=7"]) {
    assert.equal(await ids(target), daemon.sql("SELECT id FROM runs ORDER BY id", "tasks.state.db"));
  }
  assert.equal(
    await ids("/api/runs?failed=1&limit=2"),
    daemon.sql("SELECT id FROM runs WHERE status = 'failed' ORDER BY id", "tasks.state.db"),
  );
  const metrics = await api("GET /metrics", 200);
  for (const status of ["succeeded", "failed", "skipped"]) {
    const slots = daemon.sql(`SELECT coalesce(sum(slots), 0) FROM runs WHERE status = '${status}'`, "tasks.state.db");
    assert.match(metrics, new RegExp(`^tickd_runs_total{status="${status}"} ${slots}$`, "m"));
  }
  assert.deepEqual(
    (await allPages(api, "/api/timeline?q=busy", "tasks")).map((task) => task.name),
    ["busy"],
  );
});

test("a task is run, followed, killed and paused", async (t) => {
  const daemon = await startDaemon(t);
  const api = clientOf(daemon);
  daemon.tickd("add", "t", "--cron", "@daily", "--tags", "db", "--", `echo one; ${BLOCK}`);
  await api("POST /api/tasks/t/kill", 409);
  const { id } = await api("POST /api/tasks/t/run", 202);
  await eventually(async () => (await api(`GET /api/runs/${id}?seen=1`, 200)).output === "ne\n");
  await api("POST /api/tasks/t/kill", 202);
  await daemon.hasRuns("status = 'killed'");
  assert.equal((await api("POST /api/tasks/t/pause", 422, { for: "soon" })).error.field, "for");
  await api("POST /api/tasks/t/pause", 201, { for: "2h", reason: "upgrade" });
  assert.equal((await api("POST /api/tasks/t/resume", 200)).pauses[0].reason, "upgrade");
  await api("POST /api/pauses", 422, {});
  const { pauses } = await api("POST /api/pauses", 201, { tag: "db" });
  assert.equal((await api("GET /api/tasks/t", 200)).state, "paused");
  await api(`DELETE /api/pauses/${pauses[0].id}`, 204);
  assert.deepEqual((await api("GET /api/status", 200)).pauses, []);
});

test("following a run splits no character", async (t) => {
  const daemon = await startDaemon(t);
  const api = clientOf(daemon);
  daemon.tickd("add", "t", "--cron", "@manual", "--", `printf 'é \\342\\202'; ${BLOCK}; printf '\\254'`);
  const { id } = await api("POST /api/tasks/t/run", 202);
  const first = await eventually(() => api(`GET /api/runs/${id}`, 200).then((run) => run.seen > 0 && run));
  daemon.release();
  await daemon.hasRuns("status = 'succeeded'");
  assert.equal(first.output + (await api(`GET /api/runs/${id}?seen=${first.seen}`, 200)).output, "é €");
});

test("a client that asks before it sends a body is told to go on", async (t) => {
  const daemon = await startDaemon(t);
  const headers = { Authorization: `Bearer ${daemon.token}`, Expect: "100-continue" };
  const asking = request(`${daemon.url}api/tasks`, { method: "POST", headers });
  asking.on("continue", () => asking.end('{"cron": "@daily"}'));
  const [response] = await once(asking, "response");
  assert.equal(response.resume().statusCode, 201);
});

test("all data needs a token, and the read-only one changes nothing and sees no secret", async (t) => {
  const daemon = await startDaemon(t);
  daemon.tickd("add", "t", "--cron", "@manual", "--env", "PGPASSWORD=sesame");
  const reader = clientOf(daemon, daemon.readToken());
  for (const [path, methods] of Object.entries(spec.paths).filter(([each]) => each !== "/healthz")) {
    for (const method of Object.keys(methods)) {
      const line = `${method.toUpperCase()} ${path.replace(/{\w+}/, "1")}`;
      for (const wrong of ["", daemon.token.slice(0, -1), daemon.token.repeat(2)])
        await clientOf(daemon, wrong)(line, 401);
      if (method !== "get") await reader(line, 403);
    }
  }
  assert.doesNotMatch(
    JSON.stringify([await reader("GET /api/tasks", 200), await reader("GET /api/tasks/t", 200)]),
    /sesame/,
  );
  assert.equal(statSync(`${daemon.folder}/tasks.db.token`).mode & 0o777, 0o600);
  const preflight = await fetch(`${daemon.url}api/tasks`, {
    method: "OPTIONS",
    headers: { Origin: "http://example.com" },
  });
  assert.equal(preflight.headers.get("access-control-allow-origin"), null);
  assert.ok(!daemon.log.includes(daemon.token));
});

test("a token from the environment reaches no job, and outlasts a reload", async (t) => {
  const daemon = await startDaemon(t, { variables: { TICKD_TOKEN: "open-sesame-open-sesame" } });
  daemon.tickd("reload");
  daemon.tickd("add", "t", "--cron", "@manual", "--", "env; ls -l /proc/$$/fd .");
  assert.doesNotMatch(daemon.tickd("run", "t", "--wait") + daemon.log, /sesame|socket:|\.token/);
  await eventually(() => daemon.log.split("tickd ready").length > 2);
  daemon.url = [...daemon.log.matchAll(/listening on (\S+)/g)].at(-1)[1];
  await clientOf(daemon)("GET /api/status", 200);
});

test("what is too large is refused, and idle clients shut no one out", async (t) => {
  const daemon = await startDaemon(t);
  const api = clientOf(daemon);
  await api("POST /api/tasks", 413, { input: "x".repeat(2e6) });
  assert.equal((await fetch(daemon.url, { headers: { Long: "x".repeat(20e3) } })).status, 431);
  let closed = 0;
  for (let count = 0; count < 300; count++) {
    const socket = connect(new URL(daemon.url).port, "127.0.0.1")
      .on("error", () => {})
      .on("close", () => closed++)
      .resume();
    await once(socket, "connect");
    socket.write("GET / HTTP/1.1\r\nSlow: ");
  }
  await eventually(() => closed >= 300 - 256);
  await api("GET /api/status", 200);
  await eventually(() => closed === 300);
});

test("metrics pass promtool and are bounded, and health follows the state file", async (t) => {
  const daemon = await startDaemon(t, { flags: ["--metric-tasks", "3"] });
  const api = clientOf(daemon, daemon.readToken());
  daemon.sql(
    `${fill(9, "name, interval", `'t"\\' || char(10) || i, '20ms'`)}; INSERT INTO tasks (cron) VALUES ('0 25 * * *')`,
  );
  await daemon.hasRuns("1", 20);
  const text = await api("GET /metrics", 200);
  execFileSync("promtool", ["check", "metrics"], { input: text });
  execFileSync("promtool", ["check", "rules", "config/alerts.example.yaml"]);
  for (const name of readFileSync("config/alerts.example.yaml", "utf8").match(/tickd_\w+/g))
    assert.match(text, new RegExp(`^${name}\\b`, "m"));
  assert.equal(text.match(/^tickd_task_last_success_timestamp_seconds{.*} [1-9]/gm).length, 3);
  assert.match(text, /^tickd_tasks_invalid 1$/m);
  assert.match(text, /^tickd_runs_total{status="succeeded"} [1-9]/m);

  const limitFiles = (size) => execFileSync("prlimit", ["--pid", String(daemon.pid), `--fsize=${size}:`]);
  const health = async () => (await fetch(`${daemon.url}healthz`)).status;
  limitFiles(0);
  await eventually(async () => (await health()) === 503);
  limitFiles("unlimited");
  await eventually(async () => (await health()) === 200);
  await api("GET /healthz", 200);
});

test("every documented operation has been called", () => assert.deepEqual([...uncalled], []));
