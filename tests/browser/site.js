import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname } from "node:path";
import { gzipSync } from "node:zlib";

const DIST = new URL("../../dist/", import.meta.url);
const SUB_PATH = "/some/sub-path/";
const TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/** Serves the built site from a sub-path on a free loopback port, gzipped as a real host would. */
export async function serveSite() {
  const files = new Map(
    readdirSync(DIST, { recursive: true })
      .filter((name) => extname(name))
      .map((name) => [name, gzipSync(readFileSync(new URL(name, DIST)))]),
  );
  const served = new Set();
  const server = createServer((request, response) => {
    const [path] = request.url.split("?");
    const name = path.replace(/\/$/, "/index.html").replace(SUB_PATH, "");
    if (!files.has(name)) return response.writeHead(404).end();
    served.add(name);
    const type = TYPES[extname(name)] ?? "application/octet-stream";
    response.writeHead(200, { "content-type": type, "content-encoding": "gzip" });
    response.end(files.get(name));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}${SUB_PATH}`,
    gzippedBytesServed: () => [...served].reduce((sum, name) => sum + files.get(name).length, 0),
    forgetServed: () => served.clear(),
    close: () => server.close().closeAllConnections(),
  };
}

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
