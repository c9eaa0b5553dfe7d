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
  await sees(page, "has changed since you read it");
  assert.equal(daemon.sql("SELECT retries FROM tasks"), "5");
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
  await picture(page, "phone");
  await page.getByRole("link", { name: markup }).first().click();
  await page.getByLabel("Output").getByText(markup).waitFor();
  await isTextThatFits();
  assert.equal(await page.locator("main").getByRole("button").count(), 0);
});

test("a wrong token is told so", async (t) => {
  await sees(await openPage(t, await startDaemon(t), { token: "guess" }), "That token is not accepted.");
});
