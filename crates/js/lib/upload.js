// A request's body that is a stream. What has been sent of it is kept, for another attempt.
import { load } from "./module.js";

/** The bytes that all uploads keep. */
let kept = 0;

export class Upload {
  isKept = true;
  #body;
  #size = 0;
  /** @type {ReadableStream<Uint8Array> | undefined} */
  #copy;

  /** @param {ReadableStream<Uint8Array>} body */
  constructor(body) {
    this.#body = body;
  }

  /** The whole of it, for one attempt. */
  stream() {
    const [stream, copy] = (this.#copy ?? this.#counted()).tee();
    this.#copy = copy;
    return stream;
  }

  /** An attempt that is under way goes on. */
  forget() {
    kept -= this.#size;
    this.#size = 0;
    this.isKept = false;
    (this.#copy ?? this.#body).cancel().catch(() => {});
  }

  #counted() {
    /** @type {TransformerTransformCallback<Uint8Array, Uint8Array>} */
    const transform = (piece, queue) => {
      if (this.isKept) {
        this.#size += piece.length;
        kept += piece.length;
        if (kept > load().uploadMemory) this.forget();
      }
      queue.enqueue(piece);
    };
    return this.#body.pipeThrough(new TransformStream({ transform }));
  }
}
