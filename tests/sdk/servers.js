// What the JavaScript tests call: `quotapace api`, `quotapace proxy`, and a server with a script.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

export const CHAT = { model: "any", messages: [{ role: "user", content: "Twelve chars" }] };
export const ANSWER = "This answer comes from a model of an API.";

/** Runs the CLI on a free port until the test ends, and gives its address. */
export async function program(t, ...flags) {
  const server = spawn(process.env.QUOTAPACE, [...flags, "--port=0"]);
  t.after(() => server.kill());
  const [line] = await once(createInterface(server.stdout), "line");
  return line.match(/http:\/\/127\.0\.0\.1:\d+$/)[0];
}

export const modelApi = (t, ...flags) => program(t, "api", "--story=free", ...flags);

/** Has `replies` write the responses in turn, and then says "fine". */
export async function scripted(t, ...replies) {
  const seen = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    seen.push({ method, url, headers, body: await text(request) });
    (replies.shift() ?? (() => response.end("fine")))(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, seen };
}

export const throttle = (response) => response.writeHead(429, { "retry-after": 0.05 }).end("later");
