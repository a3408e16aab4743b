// The JavaScript clients of the benchmark `llm_job`. They are run as those of llm_job.py are.
import { json } from "node:stream/consumers";
import Bottleneck from "bottleneck";
import OpenAI from "openai";
import { Limiter } from "quotapace";

const job = await json(process.stdin);
const CAREFUL_RETRIES = 10;
// Bottleneck asks for a multiple of 250.
const REFILL_MS = 1500;

function sdk(options) {
  const client = new OpenAI({ baseURL: job.url, apiKey: "none", ...options });
  return (chat) => client.chat.completions.create(chat);
}

function told(refillOf) {
  const send = sdk({ maxRetries: CAREFUL_RETRIES });
  const [forRequests, forTokens] = [job.requests, job.tokens].map(
    (quota) => new Bottleneck({ reservoir: quota, ...refillOf(quota) }),
  );
  return (chat, weight) => forTokens.schedule({ weight }, () => forRequests.schedule(send, chat));
}

const SET_UPS = {
  paced: () => sdk({ fetch: new Limiter("openai").fetch, timeout: 24 * 3600 * 1000 }),
  alone: sdk,
  bottleneckWindow: () =>
    told((quota) => ({ reservoirRefreshAmount: quota, reservoirRefreshInterval: 60_000 })),
  bottleneckBucket: () =>
    told((quota) => ({
      reservoirIncreaseAmount: (quota * REFILL_MS) / 60_000,
      reservoirIncreaseInterval: REFILL_MS,
      reservoirIncreaseMaximum: quota,
    })),
};

const [call, chats] = [SET_UPS[process.argv[2]](), job.chats.values()];
let lost = 0;

async function work() {
  for (const [chat, tokens] of chats) {
    await call(chat, tokens).catch((error) => {
      if (!(error instanceof OpenAI.APIError)) throw error;
      lost++;
    });
  }
}

// Bottleneck's timer does not keep a process alive.
const alive = setInterval(() => {}, 60_000);
const began = performance.now();
await Promise.all(Array.from({ length: job.workers }, work));
console.log(JSON.stringify([(performance.now() - began) / 1e3, lost]));
clearInterval(alive);
