// Loaded before a server that would listen on every interface, to keep it on loopback.

import { Server } from "node:net";

const listen = Server.prototype.listen;

Server.prototype.listen = function (this: Server, port: unknown): Server {
  return listen.call(this, { port: Number(port), host: "127.0.0.1" });
};
