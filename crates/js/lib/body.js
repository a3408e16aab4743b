// A response's body: its start can be read without taking it, and it keeps its call in flight.
import { load } from "./module.js";

/** @type {FinalizationRegistry<Body>} */
const dropped = new FinalizationRegistry((body) => body.cancel());

export class Body {
  #reader;
  /** @type {Uint8Array[]} */
  #start = [];
  /**
   * The read that was under way when the start was complete.
   * @type {Promise<ReadableStreamReadResult<Uint8Array>> | undefined}
   */
  #next;
  /** @type {(() => void) | undefined} */
  #end;

  /** @param {ReadableStream<Uint8Array>} stream */
  constructor(stream) {
    this.#reader = stream.getReader();
  }

  /** What comes of it within the core's limits on size and time. */
  async readStart() {
    const { bodyLimit, bodyPatienceMs } = load();
    let timer;
    let size = 0;
    /** @type {Promise<void>} */
    const late = new Promise((resolve) => (timer = setTimeout(resolve, bodyPatienceMs)));
    while (size < bodyLimit) {
      this.#next = this.#reader.read();
      // The caller meets an error when it reads that far.
      const read = await Promise.race([this.#next.catch(() => {}), late]);
      if (!read || read.done) break;
      this.#next = undefined;
      this.#start.push(read.value);
      size += read.value.length;
    }
    clearTimeout(timer);
    const start = new Uint8Array(size);
    this.#start.reduce((at, piece) => (start.set(piece, at), at + piece.length), 0);
    return start;
  }

  /**
   * The whole body. `end` is called when it ends, fails, is cancelled or is collected.
   * @param {() => void} end
   * @param {((piece: Uint8Array) => void) | undefined} watch
   */
  hold(end, watch) {
    this.#end = end;
    this.#reader.closed.catch(end);
    /** @type {UnderlyingDefaultSource<Uint8Array>} */
    const source = {
      start: (queue) => this.#start.splice(0).forEach((piece) => pass(queue, piece, watch)),
      pull: async (queue) => {
        const next = this.#next ?? this.#reader.read();
        this.#next = undefined;
        const { done, value } = await next;
        if (!done) return pass(queue, value, watch);
        dropped.unregister(this);
        end();
        queue.close();
      },
      cancel: (reason) => this.cancel(reason),
    };
    // Not the stream itself, which WebKit collects while its reader is still in use.
    dropped.register(source, this, this);
    // It reads ahead, so that a short body ends though nobody reads it.
    return new ReadableStream(source, { highWaterMark: load().shortBody, size: (it) => it.length });
  }

  /** @param {unknown} [reason] */
  cancel(reason) {
    this.#end?.();
    this.#reader.cancel(reason).catch(() => {});
  }
}

/**
 * @param {ReadableStreamDefaultController<Uint8Array>} queue
 * @param {Uint8Array} piece
 * @param {((piece: Uint8Array) => void) | undefined} watch
 */
function pass(queue, piece, watch) {
  watch?.(piece);
  queue.enqueue(piece);
}
