// node browser.js SHOT.png: drives the example page in headless Chromium, and prints the scenario's checksum there.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { chromium } from "playwright-core";

const types = { ".html": "text/html", ".js": "text/javascript" };
const server = createServer(({ url }, response) =>
  readFile(`.${new URL(url, "http://localhost").pathname}`).then(
    (contents) => response.setHeader("content-type", types[extname(url)] ?? "application/octet-stream").end(contents),
    () => response.writeHead(404).end(),
  ),
);
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
const executablePath = execSync("command -v chromium", { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--enable-unsafe-swiftshader", "--disable-quic"] });
try {
  const [page, errors] = [await browser.newPage({ viewport: { width: 800, height: 480 } }), []];
  page.setDefaultTimeout(180_000);
  page.on("pageerror", (error) => (errors.push(error), page.close()));
  await page.goto(`http://127.0.0.1:${server.address().port}/page/index.html`);
  const status = async () => (await page.evaluate(() => new Promise(requestAnimationFrame)), page.textContent("#status"));
  const scrub = async (tick) => (await page.fill("#time", `${tick}`), await status(), status());
  await page.waitForFunction(() => document.querySelector("#time").max > 250).catch((cause) => assert.fail(errors[0] ?? cause));

  const late = await scrub(250);
  assert.match(late, /^tick 250, 17 objects, /);
  await page.screenshot({ path: process.argv[2] });
  assert.match(await scrub(30), /^tick 30, 6 objects, /);
  assert.equal(await scrub(250), late);

  const checksum = await page.evaluate(async () => {
    const [{ Ridge }, { play }] = [await import("/node_modules/ridge3d/ridge.js"), await import("/scenario.js")];
    return (await play(await Ridge.create(), async (name) => new Uint8Array(await (await fetch(name)).arrayBuffer()))).checksum;
  });
  assert.deepEqual(errors, []);
  console.log(checksum);
} finally {
  await browser.close();
  server.close();
}
