// Takes the official SDK's client through one server, and prints all that it gets, a line a step.
// Arguments: the server's name, the revision, and then its URL or its command.

import assert from "node:assert";
import {
  Client,
  fromJsonSchema,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

type Step = () => Promise<unknown>;

const [server, revision, target, ...args] = process.argv.slice(2);
const client = new Client(
  { name: "interop", version: "1.0.0" },
  {
    capabilities: { sampling: {}, elicitation: { form: {} } },
    ...(revision < "2026"
      ? { supportedProtocolVersions: [revision] }
      : { versionNegotiation: { mode: { pin: revision } } }),
  },
);
client.setRequestHandler("sampling/createMessage", ({ params }) => ({
  role: "assistant",
  model: "parrot",
  content: { type: "text", text: JSON.stringify(params.messages) },
}));
client.setRequestHandler("elicitation/create", () => ({
  action: "accept",
  content: { name: "Ann" },
}));

function call(name: string, values: Record<string, unknown> = {}): Step {
  return () => client.callTool({ name, arguments: values });
}

async function withProgress(): Promise<unknown> {
  const seen: unknown[] = [];
  const result = await client.callTool(
    { name: "trigger-long-running-operation", arguments: { duration: 0.3, steps: 3 } },
    { onprogress: (progress) => seen.push(progress) },
  );
  assert(seen.length > 0, "no progress was reported");
  // The last report races the result, with or without a proxy.
  return { result, first: seen[0] };
}

async function asTask(): Promise<unknown> {
  const params = { name: "simulate-research-query", arguments: { topic: "tea" }, task: {} };
  const { task } = await client.request(
    { method: "tools/call", params },
    fromJsonSchema<{ task: { taskId: string } }>({ type: "object" }),
  );
  const { content } = await client.request(
    { method: "tasks/result", params: { taskId: task.taskId } },
    fromJsonSchema<{ content: unknown }>({ type: "object" }),
  );
  return content;
}

const steps: Record<string, Step[]> = {
  everything: [
    () => client.ping(),
    () => client.listPrompts(),
    () => client.listResources(),
    () => client.listResourceTemplates(),
    () => client.getPrompt({ name: "args-prompt", arguments: { city: "Zürich" } }),
    () => client.readResource({ uri: "demo://resource/static/document/features.md" }),
    () => client.readResource({ uri: "demo://none" }).catch((error: Error) => error.message),
    () =>
      client.complete({
        ref: { type: "ref/prompt", name: "completable-prompt" },
        argument: { name: "department", value: "E" },
      }),
    call("echo", { message: "line\nbreak 世界 ".repeat(2000) }),
    call("get-sum", { a: 1.5, b: 2 }),
    call("get-sum", { a: "one" }),
    call("get-tiny-image"),
    call("get-structured-content", { location: "Chicago" }),
    call("get-annotated-message", { messageType: "error", includeImage: true }),
    call("get-resource-links", { count: 2 }),
    call("trigger-sampling-request", { prompt: "hi" }),
    call("trigger-elicitation-request"),
    withProgress,
    ...(revision === "2025-11-25" ? [asTask] : []),
  ],
  filesystem: [
    call("create_directory", { path: "notes" }),
    call("write_file", { path: "notes/a.txt", content: "one\ntwo\n" }),
    call("edit_file", { path: "notes/a.txt", edits: [{ oldText: "two", newText: "three" }] }),
    call("read_text_file", { path: "notes/a.txt" }),
    call("read_text_file", { path: "notes/none.txt" }),
    call("directory_tree", { path: "notes" }),
  ],
  travel: [
    call("weather", { city: "Zürich" }),
    call("book", { city: "Oslo" }),
    () => client.readResource({ uri: "travel://terms" }),
  ],
};

await client.connect(
  target.startsWith("http://")
    ? new StreamableHTTPClientTransport(new URL(target))
    : new StdioClientTransport({ command: target, args }),
);
console.log(JSON.stringify(client.getNegotiatedProtocolVersion()));
for (const step of [() => client.listTools(), ...steps[server]]) {
  console.log(JSON.stringify(await step()));
}
await client.close();
