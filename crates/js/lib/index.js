export { Limiter } from "./limiter.js";
export { Rejected } from "./rejected.js";
