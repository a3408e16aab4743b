// The JavaScript half of bench.py, which gives it the server's address and the shapes of request.
import { Limiter } from "quotapace";

const [WARM_UP, ROUNDS, BLOCK] = [1000, 3000, 4];
const ORDERS = ["012", "021", "102", "120", "201", "210"].join("");
const [url, shapes] = [process.argv[2], JSON.parse(process.argv[3])];
const median = (figures) => figures.toSorted((a, b) => a - b)[figures.length >> 1];
const percent = (share) => `${share < 0 ? "" : "+"}${(share * 100).toFixed(1)}%`;

for (const [shape, method, path, body] of shapes) {
  const senders = [fetch, new Limiter("api").fetch, fetch];
  const times = senders.map(() => []);
  for (let turn = 0; turn < (WARM_UP + ROUNDS) * senders.length; turn++) {
    const index = Number(ORDERS[turn % ORDERS.length]);
    const began = performance.now();
    for (let call = 0; call < BLOCK; call++) {
      await (await senders[index](url + path, { method, body })).json();
    }
    times[index].push(((performance.now() - began) / BLOCK) * 1e3);
  }
  const [plain, ...others] = times.map((all) => all.slice(WARM_UP));
  const [paced, noise] = others.map((it) =>
    percent(median(it.map((time, at) => time / plain[at] - 1))),
  );
  const base = median(plain).toFixed(0).padStart(6);
  console.log(`${`fetch, ${shape}`.padEnd(28)}${base} µs ${paced.padStart(7)}   noise ${noise}`);
}
