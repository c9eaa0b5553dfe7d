// The page, in Chromium. Set TICKD_SCREENSHOTS to a folder to keep pictures of it.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import test from "node:test";
import { chromium } from "playwright-core";
import { BLOCK, eventually, startDaemon } from "./daemon.js";

/** Signs in by keyboard. The test fails on any script error, broken policy, or request to another place. */
async function openPage(t, daemon, { address = "", token = daemon.token, ...options } = {}) {
  const browser = await chromium.launch({ executablePath: execSync("command -v chromium").toString().trim() });
  const page = await browser.newPage({
    viewport: { width: 1180, height: 760 },
    locale: "en-GB",
    timezoneId: "Europe/Berlin",
    ...options,
  });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Security Policy|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(daemon.url) || faults.push(request.url()));
  t.after(async () => {
    await browser.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(daemon.url + address);
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
  return page;
}

const sees = (page, text) => page.getByText(text).filter({ visible: true }).first().waitFor();
const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();
const picture = (page, name) =>
  process.env.TICKD_SCREENSHOTS &&
  page.screenshot({ path: `${process.env.TICKD_SCREENSHOTS}/${name}.png`, fullPage: true });

async function addShop(daemon) {
  daemon.sql(`INSERT INTO tasks (name, tags, cron, interval, after_task, timezone, command) VALUES
    ('pg-nightly', 'db', '30 2 * * *', NULL, NULL, 'Europe/Berlin', 'echo dumping shop; sleep 0.$((TICKD_RUN_ID % 3 + 1)); echo done'),
    ('offsite', 'db', NULL, NULL, 'pg-nightly', NULL, 'true'),
    ('send-invoices', 'billing', '0 6 1 * *', NULL, NULL, 'Europe/Berlin', 'echo no route to the mail server; exit 2'),
    ('flush-queue', NULL, NULL, '300ms', NULL, NULL, 'true'),
    ('sync-stock', NULL, NULL, '500ms', NULL, NULL, '${BLOCK}'),
    ('weekly-report', 'reports', '0 9 * * MON', NULL, NULL, 'Europe/Berlin', 'true'),
    ('rotate-keys', NULL, '0 25 * * *', NULL, NULL, NULL, 'true')`);
  daemon.tickd("pause", "--tag", "reports", "--for", "2h", "--reason", "new template");
  for (const task of ["send-invoices", ...Array(6).fill("pg-nightly")]) daemon.tickd("run", task);
  await daemon.hasRuns("task = 'offsite' AND status = 'succeeded'", 6);
  await daemon.hasRuns("status = 'skipped'", 4);
}

test("it opens on what needs attention, and can be searched and linked to", async (t) => {
  const daemon = await startDaemon(t);
  await addShop(daemon);
  const page = await openPage(t, daemon);
  await sees(page, "Needs attention");
  assert.deepEqual(await page.locator(".trouble .badge").allTextContents(), ["failing", "invalid", "stuck", "paused"]);
  await picture(page, "overview");
  await press(page, "Resume");
  await eventually(async () => (await page.locator(".trouble").count()) === 3);

  await page.keyboard.press("/");
  await page.keyboard.type("BILL");
  await eventually(async () => (await page.locator("tbody tr").count()) === 1);
  await page.reload();
  await page.locator("tbody").getByRole("link", { name: "send-invoices" }).press("Enter");
  await page.getByLabel("Output").getByText("no route to the mail server").waitFor();

  await page.goto(`${daemon.url}#/timeline?minutes=5`);
  await page.locator(".track a.failed").waitFor({ state: "attached" });
  await picture(page, "timeline");
  await press(page, "Theme");
  await page.goto(`${daemon.url}#/tasks/pg-nightly`);
  await sees(page, "It runs at 02:30 every day (Europe/Berlin).");
  assert.equal(await page.locator(".chart a").count(), 6);
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(18, 21, 26)");
  await picture(page, "task");
});

test("a task is added with a preview, run, watched, killed, paused and deleted", async (t) => {
  const daemon = await startDaemon(t);
  const page = await openPage(t, daemon, { address: "#/new" });
  const field = (name) => page.getByLabel(name, { exact: true });
  await field("name").fill("dump");
  await field("cron").fill("0 25 * * *");
  await page.locator("#cron-problem").getByText("hour 25 is outside 0-23").waitFor();
  await field("cron").fill("30 2 * * 1-5");
  await sees(page, "It runs at 02:30 on Monday to Friday");
  await field("command").fill(`echo started; ${BLOCK}`);
  await field("timeout").fill("60");
  await press(page, "Save");
  await page.locator("#timeout-problem").getByText("needs a unit").waitFor();
  await picture(page, "editor");
  await field("timeout").fill("1h");
  await page.keyboard.press("Enter");

  await press(page, "Run now");
  await page.getByLabel("Output").getByText("started").waitFor();
  const dialog = page.getByRole("dialog");
  await press(page, "Kill");
  await press(dialog, "Kill");
  await daemon.hasRuns("status = 'killed'");
  await press(page, "Pause");
  await dialog.getByLabel("Reason").fill("upgrade");
  await press(dialog, "Pause");
  await sees(page, "until resumed: upgrade");
  await press(page, "Delete");
  await press(dialog, "Delete");
  await sees(page, "There are no tasks yet.");
});

test("an edit changes only what was touched, and not a row that has moved on", async (t) => {
  const daemon = await startDaemon(t);
  daemon.tickd("add", "t", "--cron", "@daily", "--input", "a\r\nb");
  const page = await openPage(t, daemon, { address: "#/tasks/t/edit" });
  await page.getByLabel("Kind of schedule").selectOption("interval");
  await page.getByLabel("interval", { exact: true }).fill("5m");
  await press(page, "Save");
  await page.getByRole("link", { name: "Edit" }).click();
  assert.equal(daemon.sql("SELECT cron, interval, hex(input) FROM tasks"), "|5m|610D0A62");
  await page.getByLabel("retries").fill("1");
  daemon.tickd("set", "t", "--retries", "5");
  await press(page, "Save");
  await press(page, "Start again from their version");
  await eventually(async () => (await page.getByLabel("retries").inputValue()) === "5");
  assert.equal(daemon.sql("SELECT retries FROM tasks"), "5");
});

test("the editor offers every column, and opens on an invalid row's fault", async (t) => {
  const daemon = await startDaemon(t);
  daemon.sql("INSERT INTO tasks (name, cron, env) VALUES ('t', '@daily', '{oops}')");
  const page = await openPage(t, daemon, { address: "#/tasks/t/edit" });
  await page.locator("#env:focus ~ .problem").getByText("not valid JSON").waitFor();
  const columns = daemon.sql("SELECT name FROM pragma_table_info('tasks') WHERE name NOT IN ('id', 'enabled')");
  assert.deepEqual((await page.locator(".field label").allTextContents()).sort(), columns.split("\n").sort());
});

test("a refresh keeps the focus and the selection, and a double click acts once", async (t) => {
  const daemon = await startDaemon(t);
  for (const name of ["a", "b"]) {
    daemon.tickd("add", name, "--cron", "@daily");
    daemon.tickd("pause", name);
  }
  const page = await openPage(t, daemon);
  await page.getByRole("button", { name: "Resume" }).last().focus();
  await page
    .getByText("at 00:00 every day")
    .first()
    .evaluate((words) => getSelection().selectAllChildren(words));
  daemon.tickd("add", "c", "--run-at", "now", "--", "false");
  await page.locator(".trouble .failing").waitFor();
  await page.locator("tbody").getByRole("link", { name: "c" }).waitFor();
  assert.match(await page.evaluate(() => String(getSelection())), /^at 00:00 every day/);
  await page.keyboard.press("Enter");
  await eventually(() => daemon.sql("SELECT task FROM tickd_pauses WHERE resumed_at IS NULL") === "a");

  await page.goto(`${daemon.url}#/tasks/b`);
  await page.getByRole("button", { name: "Run now" }).dblclick();
  await sees(page, "Output of run");
  assert.equal(daemon.sql("SELECT count(*) FROM tickd_requests"), "1");
});

test("output opens at its end and follows it, with no terminal codes, and names its node", async (t) => {
  const daemon = await startDaemon(t);
  daemon.tickd("add", "t", "--run-at", "now", "--", `seq 200; ${BLOCK}; seq 200; printf '\\033[31mred\\033[0m'`);
  await eventually(() => daemon.log.includes("| 200"));
  const page = await openPage(t, daemon);
  await page.route(/api\/runs/, async (route) => {
    const body = await (await route.fetch()).json();
    for (const run of body.runs ?? [body]) run.node = "east";
    await route.fulfill({ json: body });
  });
  await page.getByRole("link", { name: "t", exact: true }).click();
  const output = page.getByLabel("Output");
  const isAtEnd = () => output.evaluate((pane) => pane.scrollHeight - pane.scrollTop - pane.clientHeight < 2);
  await output.getByText("200").waitFor();
  await eventually(isAtEnd);
  daemon.release();
  await output.getByText(/200\sred$/).waitFor();
  assert.ok(await isAtEnd());
  assert.equal(await page.getByText("on east").count(), 2);
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("a long list is paged and narrowed by tag, and each page opens at its top", async (t) => {
  const daemon = await startDaemon(t);
  daemon.sql(
    "INSERT INTO tasks (name, cron, tags) SELECT 't' || value, '@daily', iif(value % 40, NULL, 'db') FROM generate_series(1, 120)",
  );
  const page = await openPage(t, daemon);
  const scrolled = () => page.evaluate(() => scrollY);
  await page.getByRole("link", { name: "Next page" }).click();
  await sees(page, "t51");
  assert.equal(await scrolled(), 0);
  await page.goBack();
  await sees(page, "t50");
  assert.ok((await scrolled()) > 0);
  await page.getByRole("link", { name: "#db" }).click();
  await eventually(async () => (await page.locator("tbody tr").count()) === 3);
  await page.getByRole("link", { name: "Show all tasks" }).click();
  await eventually(async () => (await page.locator("tbody tr").count()) === 50);
});

test("a long search shows what it has so far, and a failed view can be tried again", async (t) => {
  const daemon = await startDaemon(t);
  daemon.tickd("add", "found", "--cron", "@daily");
  const page = await openPage(t, daemon, { address: "#/timeline" });
  await page.getByLabel("Time shown").waitFor();
  await page.route(/api\/status/, (route) => route.abort(), { times: 1 });
  await page.route(/api\/tasks/, async (route) => {
    await route.fulfill({ json: { ...(await (await route.fetch()).json()), after: 1 } });
  });
  await page.getByRole("link", { name: "Tasks", exact: true }).click();
  await press(page, "Try again");
  await sees(page, "Searching…");
  await page.getByRole("link", { name: "found" }).waitFor();
  await page.unrouteAll({ behavior: "ignoreErrors" });
  await page.getByText("Searching…").waitFor({ state: "detached" });
});

test("names and output stay text, and fit a phone", async (t) => {
  const daemon = await startDaemon(t);
  const markup = "<b>bold</b>?#/%";
  daemon.tickd(
    "add",
    markup,
    "--run-at",
    "now",
    "--tags",
    markup,
    "--description",
    markup,
    "--",
    `echo '${markup}'; exit 1`,
  );
  await addShop(daemon);
  const page = await openPage(t, daemon, {
    token: daemon.readToken(),
    viewport: { width: 360, height: 740 },
    colorScheme: "dark",
  });
  const isTextThatFits = async () =>
    assert.deepEqual(await page.evaluate(() => [document.querySelector("b"), document.documentElement.scrollWidth]), [
      null,
      360,
    ]);
  await sees(page, "Needs attention");
  await isTextThatFits();
  await page.locator(".strip .failed").filter({ visible: true }).first().waitFor();
  await picture(page, "phone");
  await page.getByRole("link", { name: markup }).first().click();
  await page.getByLabel("Output").getByText(markup).waitFor();
  await isTextThatFits();
  assert.equal(await page.locator("main").getByRole("button").count(), 0);
  await picture(page, "phone-task");
  for (const [address, words] of [
    ["timeline", "Hollow marks"],
    ["new", "Preview"],
  ]) {
    await page.goto(`${daemon.url}#/${address}`);
    await sees(page, words);
    await isTextThatFits();
    await picture(page, `phone-${address}`);
  }
});

test("a wrong token is told so", async (t) => {
  await sees(await openPage(t, await startDaemon(t), { token: "guess" }), "That token is not accepted.");
});
