// The JavaScript front end of the table of cases. callers.py says what it reads and prints.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Limiter, Rejected } from "quotapace";

const { fetch } = Limiter.fromSettings(readFileSync(process.argv[2]));

async function make({ url, ...init }) {
  try {
    const response = await fetch(url, init);
    const last_word = response.headers.has("x-should-retry");
    return { status: response.status, text: await response.text(), last_word };
  } catch (error) {
    if (error instanceof Rejected) return { error: "rejected" };
    return { error: error.message === "fetch failed" ? "broken" : error.stack };
  }
}

createInterface(process.stdin).on("line", async (line) => {
  const { id, ...call } = JSON.parse(line);
  console.log(JSON.stringify([id, await make(call)]));
});
