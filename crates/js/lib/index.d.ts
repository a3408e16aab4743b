/** An adaptive limit on the calls to one quota. */
export class Limiter {
  /** It needs no options. Its name appears in errors and in the log. */
  constructor(name: string, options?: Options & Choices);

  /**
   * The limiter `name` of an appsettings.json, or its only one. Give the file's bytes, its text or
   * the parsed object. In Node, the environment's variables lie on top.
   */
  static fromSettings(
    settings: Uint8Array | string | object,
    name?: string,
    choices?: Choices,
  ): Limiter;

  readonly name: string;

  /** Makes each request wait its turn, learns from its response, and resends a throttled one. */
  readonly fetch: (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

  /** Waits for the turn of a call over any protocol. Fails with a {@link Rejected} if it gets none. */
  acquire(ask?: Ask): Promise<Permit>;

  /** Each limit with its source, which of them binds, the queue and any pause. */
  status(): Status;

  /** Ends the pause. If the API still wants one, its next answer begins another. */
  resume(): void;
}

/** The options of a settings file. Durations are in seconds, and rates are for all instances. */
export interface Options {
  enabled?: boolean;
  instanceCount?: number;
  /** Such as `"500 requests/min, 200000 units/min, 20 in flight"`. */
  limits?: string | string[];
  reserve?: number;
  initialUnitsPerMinute?: number;
  minUnitsPerMinute?: number;
  maxUnitsPerMinute?: number;
  /** In seconds. */
  decreaseCooldown?: number;
  /** In seconds. */
  burst?: number;
  queueLimit?: number;
  /** In seconds. */
  maxWait?: number;
  /** In seconds. */
  maxPause?: number;
  maxRequestUnits?: number;
  controller?: "learner" | "aimd" | "cubic";
  aimd?: { decreaseFactor?: number; increaseStep?: number; increaseInterval?: number };
  cubic?: { beta?: number; scaleConstant?: number };
}

/** What a settings file cannot say. */
export interface Choices {
  /** The API behind a gateway, such as `"github"`. */
  provider?: string;
  /** How often one call may be sent; 24 by default. With 1 none is sent again. */
  maxAttempts?: number;
  /** Estimates a request's units. With `undefined` the usual estimate stands. */
  cost?: (url: URL, init: RequestInit) => number | undefined;
  /** What sends the requests. By default it is the global `fetch`, as it was at the start. */
  fetch?: (input: string | Request, init: RequestInit) => Promise<Response>;
  /** Such as `console`. By default warnings go there, and nothing else. */
  logger?: Logger;
}

export interface Logger {
  debug?(message: string): void;
  info?(message: string): void;
  warn?(message: string): void;
}

export interface Ask {
  /** In units; 1 by default. */
  cost?: number;
  priority?: "normal" | "interactive";
  /** In seconds. It is rejected at once if the wait under the current limits is longer. */
  maxWait?: number;
  signal?: AbortSignal;
}

/** The right to send one call now. The call is in flight until it is reported or released. */
export interface Permit {
  /** Tells how the call fared, and for how many seconds the API asked us to wait. Ends the call. */
  report(outcome: "accepted" | "throttled" | "overloaded" | "ignored", retryAfter?: number): void;
  /** Tells what an HTTP response from any client said. Ends the call. */
  reportResponse(response: { status: number; headers: object }): void;
  /** Corrects the cost to what the call really took. Call it before the report. */
  settle(cost: number): void;
  /** Ends the call and teaches nothing. After a report it does nothing. */
  release(): void;
}

/** A limiter at one moment. */
export interface Status {
  queued: number;
  inFlight: number;
  /** In seconds. */
  pausedFor: number | null;
  limits: LimitStatus[];
  /** The language models after the first, which have limiters of their own. */
  otherModels: Record<string, Status>;
  /** A few lines for a person. */
  text: string;
}

export interface LimitStatus {
  name: string | null;
  source: "set" | "stated" | "learned";
  amount: number;
  counts: "requests" | "units" | "in flight";
  /** In seconds. */
  window: number | null;
  used: number | null;
  /** Whether it is the one that holds the next call back for longest. */
  binds: boolean;
}

/** A call that got no turn. It was not sent, and has paid nothing. */
export class Rejected extends Error {
  readonly reason: "outage" | "queue_full" | "timeout" | "not_in_time" | "paused" | "too_large";
  /** The seconds until another try makes sense; `null` if no wait helps, or nobody knows which. */
  readonly retryAfter: number | null;
}
