// A real daemon in a private folder, on a free port.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const BLOCK = "while [ -e hold ]; do sleep 0.02; done";

export async function eventually(condition) {
  for (const limit = Date.now() + 30e3; Date.now() < limit; await sleep(20)) {
    const result = await condition();
    if (result) return result;
  }
  throw new Error(`never so: ${condition}`);
}

export async function startDaemon(test, { flags = [], variables = {} } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "tickd-web-"));
  const options = {
    cwd: folder,
    encoding: "utf8",
    env: { ...process.env, TZ: "UTC", TICKD_DB: "tasks.db", TICKD_CONFIG: "/dev/null", ...variables },
  };
  const daemon = { folder, log: "" };
  writeFileSync(join(folder, "hold"), "");
  const child = spawn("tickd", ["serve", "--listen", "127.0.0.1:0", ...flags], options);
  child.stderr.on("data", (text) => (daemon.log += text));
  daemon.release = () => rmSync(join(folder, "hold"), { force: true });
  test.after(async () => {
    daemon.release();
    if (child.kill()) await once(child, "exit");
    rmSync(folder, { recursive: true });
  });
  await eventually(() => daemon.log.includes("tickd ready"));

  daemon.pid = child.pid;
  daemon.url = daemon.log.match(/listening on (\S+)/)[1];
  daemon.token = variables.TICKD_TOKEN ?? readFileSync(join(folder, "tasks.db.token"), "utf8").trim();
  daemon.readToken = () => readFileSync(join(folder, "tasks.db.token.read"), "utf8").trim();
  daemon.tickd = (...words) => execFileSync("tickd", words, { ...options, stdio: "pipe" });
  daemon.sql = (text, file = "tasks.db") =>
    execFileSync("sqlite3", ["-cmd", ".timeout 10000", file, text], options).trim();
  daemon.hasRuns = (condition, count = 1) =>
    eventually(() => daemon.sql(`SELECT count(*) FROM runs WHERE ${condition}`, "tasks.state.db") >= count);
  return daemon;
}
