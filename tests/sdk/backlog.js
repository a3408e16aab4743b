// The JavaScript client of the benchmark `real_servers`. It is run as backlog.py is.
import { once } from "node:events";
import { Limiter } from "quotapace";

const [url, workers] = process.argv.slice(2);
const { fetch } = new Limiter("api");
let lost = 0;

async function call() {
  const response = await fetch(url);
  await response.text();
  return response.ok;
}

async function work() {
  for (;;) if (!(await call().catch(() => false))) lost++;
}

console.log("ready");
await once(process.stdin, "data");
Array.from({ length: Number(workers) }, work);
await once(process.stdin, "data");
console.log(String(lost));
