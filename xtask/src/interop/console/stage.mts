// The browser and the agents that the scenes play with.

import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { chromium, type Page } from "playwright-core";

type Stage = Record<"chromium" | "guardian" | "acs" | "home" | "viewer" | "passphrase", string>;

export const stage: Stage = JSON.parse(process.env.STAGE ?? "");

const outcomes = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const browser = await chromium.launch({
  executablePath: stage.chromium,
  args: ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
/** Whatever a page did that the console never should. */
const faults: string[] = [];

async function order(what: object): Promise<string> {
  console.log(JSON.stringify(what));
  const { value } = await outcomes.next();
  assert.ok(value, "the agents have gone");
  return JSON.parse(value);
}

/** A new client makes a call. This resolves once that has gone ahead or been refused. */
export const call = (agent: string, tool: string, values: object) =>
  order({ call: { agent, tool, arguments: values } });

export const hook = (hook_event_name: string, members: object) =>
  order({ hook: { hook_event_name, session_id: "one", cwd: "/home/dev/shop", ...members } });

/** A tab in a profile of its own, which may load only from the origin that `url` leads to. */
export async function open(url: string, origin = new URL(url).origin): Promise<Page> {
  const page = await (await browser.newContext()).newPage();
  page.on("pageerror", (error) => faults.push(`an uncaught ${error}`));
  page.on("dialog", (dialog) => faults.push(`a script said ${dialog.message()}`));
  page.on("request", (request) => {
    const isOwn = request.url() === url || request.url().startsWith(`${origin}/`);
    if (!isOwn) faults.push(`a request for ${request.url()}`);
  });
  await page.exposeFunction("violated", (directive: string) =>
    faults.push(`a breach of ${directive}`),
  );
  await page.addInitScript(
    "addEventListener('securitypolicyviolation', (event) => violated(event.effectiveDirective))",
  );
  await page.goto(url);
  return page;
}

/** Takes the faults that have been noticed. */
export const noticed = () => faults.splice(0);

export async function scene(name: string, play: () => Promise<void>) {
  await play();
  assert.deepEqual(noticed(), [], name);
  console.log(`passed: ${name}`);
}

export async function finish() {
  await browser.close();
  process.stdin.destroy();
}

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

export const sees = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();

export async function signIn(page: Page, secret: string, name = "") {
  await page.getByLabel("Token or passphrase").fill(secret);
  await page.getByLabel("Name").fill(name);
  await page.keyboard.press("Enter");
}

/** Opens the pending approval whose line has `text`. */
export async function openApproval(page: Page, text: string) {
  await page.getByRole("navigation").getByText("Approvals").click();
  await page.locator(".inbox a", { hasText: text }).click();
  await sees(page, "What would run");
}
