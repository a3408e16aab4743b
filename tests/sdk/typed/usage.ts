// What users write must pass their type checker, with the installed package's types.
import OpenAI from "openai";
import { Limiter, Rejected } from "quotapace";

const limiter = new Limiter("api", { limits: ["500 requests/min"], maxWait: 30, logger: console });
new OpenAI({ fetch: limiter.fetch });
globalThis.fetch = Limiter.fromSettings("{}", "api", { fetch }).fetch;

try {
  const permit = await limiter.acquire({ cost: 5, priority: "interactive" });
  permit.reportResponse(new Response());
} catch (error) {
  if (error instanceof Rejected) console.log(error.retryAfter?.toFixed(), limiter.status().text);
}

// @ts-expect-error A misspelled option is found.
new Limiter("api", { maxWiat: 30 });
