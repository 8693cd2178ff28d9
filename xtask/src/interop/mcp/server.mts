// A server of revision 2026-07-28 on the official SDK, since the reference servers refuse that.
// It speaks HTTP if PORT is set, and stdio if not.

import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import {
  acceptedContent,
  createMcpHandler,
  fromJsonSchema,
  inputRequired,
  McpServer,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

function build(): McpServer {
  const server = new McpServer({ name: "travel", version: "1.0.0" });
  const city = { type: "string", "x-mcp-header": "City" } as const;
  const inputSchema = fromJsonSchema<{ city: string }>({ type: "object", properties: { city } });
  server.registerTool("weather", { inputSchema }, ({ city }) => ({
    content: [{ type: "text", text: `Sun in ${city}` }],
    structuredContent: { city, sky: "sun" },
  }));
  server.registerTool("book", { inputSchema }, ({ city }, context) => {
    const guest = acceptedContent(context.mcpReq.inputResponses, "guest");
    if (guest) {
      return { content: [{ type: "text", text: `Booked ${city} for ${guest.name}` }] };
    }
    const question = inputRequired.elicit({
      message: "For whom?",
      requestedSchema: { type: "object", properties: { name: { type: "string" } } },
    });
    return inputRequired({ inputRequests: { guest: question } });
  });
  server.registerResource("terms", "travel://terms", {}, (uri) => ({
    contents: [{ uri: uri.href, text: "No refunds." }],
  }));
  return server;
}

const handler = createMcpHandler(build);

async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const answer = await handler.fetch(
    new Request(`http://${request.headers.host}${request.url}`, {
      method: request.method,
      headers: Object.entries(request.headers).map(([name, value]) => [name, String(value)]),
      body: request.method === "POST" ? Buffer.concat(await request.toArray()) : null,
    }),
  );
  response.writeHead(answer.status, Object.fromEntries(answer.headers));
  response.end(await answer.text());
}

if (process.env.PORT) {
  createServer(serve).listen(Number(process.env.PORT), "127.0.0.1");
} else {
  serveStdio(build);
}
