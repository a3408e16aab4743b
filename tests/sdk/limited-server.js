// What the benchmark `real_servers` calls. Its arguments are the milliseconds that a call takes, and
// perhaps the options of express-rate-limit. It prints its port.
import express from "express";
import { rateLimit } from "express-rate-limit";

const [millis, options] = process.argv.slice(2).map((text) => JSON.parse(text));
const app = express();
if (options) app.use(rateLimit({ standardHeaders: false, legacyHeaders: false, ...options }));
app.get("/", (_, response) => setTimeout(() => response.send("ok"), millis));
const server = app.listen(0, "127.0.0.1", () => console.log(server.address().port));
