// @ts-check

/**
 * How a type lies in memory.
 * @typedef {object} Codec
 * @property {number} size
 * @property {(view: DataView, at: number) => unknown} read
 * @property {(view: DataView, at: number, given: unknown, defaults?: unknown) => void} write
 * @property {(given: unknown) => number | bigint} [raw] Checks a value that is passed as it is.
 * @property {any} [array] The typed array that a list of it is.
 */

/**
 * How an argument or a result crosses.
 * @typedef {object} Marshaller
 * @property {(call: Call, given: unknown) => void} pass
 * @property {number} size
 * @property {(call: Call, at: number) => unknown} take
 */

/** The kinds of error, in the order of the numbers that `ridge_error_kind` returns. */
const errorKinds = [/* ERROR KINDS */];

export class RidgeError extends Error {
  name = "RidgeError";

  /** @param {string} [message] @param {string} [kind] */
  constructor(message, kind = "badArgument") {
    super(message);
    this.kind = kind;
  }
}

/** @type {(given: unknown, wanted: string) => never} */
const refuse = (given, wanted) => {
  throw new TypeError(`${typeof given === "bigint" ? `${given}n` : String(given)} is not ${wanted}`);
};

/** @type {(array: any, name: string, raw: (given: unknown) => number | bigint) => Codec} */
const scalar = (array, name, raw) => {
  const { [`get${name}`]: get, [`set${name}`]: set } = /** @type {any} */ (DataView.prototype);
  return {
    size: array.BYTES_PER_ELEMENT,
    array,
    raw,
    read: (view, at) => get.call(view, at, true),
    write: (view, at, given) => set.call(view, at, raw(given), true),
  };
};

/** @type {(most: number) => (given: unknown) => number} */
const whole = (most) => (given) =>
  typeof given === "number" && given >>> 0 === given && given <= most ? given : refuse(given, `a whole number from 0 to ${most}`);
/** @type {(given: unknown) => number} */
const real = (given) => (typeof given === "number" ? given : refuse(given, "a number"));

const u8 = scalar(Uint8Array, "Uint8", whole(0xff));
const u32 = scalar(Uint32Array, "Uint32", whole(0xffffffff));
const f32 = scalar(Float32Array, "Float32", real);
const f64 = scalar(Float64Array, "Float64", real);
// A number would have lost the low bits of a handle already.
const u64 = scalar(BigUint64Array, "BigUint64", (given) =>
  typeof given === "bigint" && BigInt.asUintN(64, given) === given ? given : refuse(given, "a bigint of 64 bits"),
);

/** @type {(variants: unknown[]) => Codec} */
const choice = (variants) => ({
  ...scalar(Uint32Array, "Uint32", (given) =>
    variants.includes(given) ? variants.indexOf(given) : refuse(given, `one of ${variants.join(", ")}`),
  ),
  array: undefined,
  read: (view, at) => variants[view.getUint32(at, true)],
});

const flag = choice([false, true]);

/** @type {(size: number, layout: Record<string, [Codec, number, unknown]>) => Codec} */
const record = (size, layout) => {
  const fields = Object.entries(layout).map(([name, [codec, offset, fallback]]) => ({ name, codec, offset, fallback }));
  const ownDefaults = Object.fromEntries(fields.map(({ name, fallback }) => [name, fallback]));
  return {
    size,
    read(view, at) {
      const whole = { ...ownDefaults };
      for (const { name, codec, offset } of fields) whole[name] = codec.read(view, at + offset);
      return whole;
    },
    // What is left out of a part has the default of that part in the whole: a scale of { x: 2 } is 1 along Y.
    write(view, at, /** @type {any} */ given = ownDefaults, /** @type {any} */ defaults = ownDefaults) {
      if (typeof given !== "object" || given === null || Array.isArray(given)) refuse(given, `{ ${Object.keys(layout).join(", ")} }`);
      // A misspelt field would silently have its default. Instances, such as three.js's vectors, have more of their own.
      if (given !== defaults && Object.getPrototypeOf(given) === Object.prototype) {
        for (const name in given) if (!Object.hasOwn(layout, name)) refuse(name, `one of ${Object.keys(layout).join(", ")}`);
      }
      for (const { name, codec, offset } of fields) {
        const fallback = defaults[name];
        codec.write(view, at + offset, given[name] ?? fallback, fallback);
      }
    },
  };
};

/** Bytes that are kept for small arguments, which then need no allocation. */
const SCRATCH = 1024;

/** One instance of the module, and the runtime in it. */
class WasmInstance {
  /** @type {string | undefined} */
  panicMessage;
  /** How much of the scratch memory is in use. A getter on an argument can make a call within a call. */
  used = 0;

  /** @param {any} wasm */
  constructor(wasm) {
    this.wasm = wasm;
    this.runtime = wasm.ridge_create();
    this.scratch = wasm.ridge_allocate(SCRATCH) >>> 0;
    this.bytes = new Uint8Array(wasm.memory.buffer);
    this.data = new DataView(this.bytes.buffer);
  }

  /** Any allocation or call may replace the memory, and that empties the views of the old. */
  get view() {
    if (this.bytes.length === 0) {
      this.bytes = new Uint8Array(this.wasm.memory.buffer);
      this.data = new DataView(this.bytes.buffer);
    }
    return this.data;
  }
}

/** The arguments of one call, and the memory that they take. */
class Call {
  /** @type {(number | bigint)[]} */
  raw = [];
  /** @type {[number, number][]} */
  blocks = [];
  /** @type {(() => void)[]} What to copy out if the call succeeds. */
  fills = [];

  /** @param {WasmInstance} instance */
  constructor(instance) {
    this.instance = instance;
  }

  get memory() {
    return this.instance.view.buffer;
  }

  /** Passes a pointer to some bytes. @param {number} size */
  pointer(size) {
    const { instance } = this;
    let at = instance.scratch + instance.used;
    if (instance.used + size < SCRATCH) {
      instance.used += (size + 7) & ~7;
    } else {
      at = size < 2 ** 31 ? instance.wasm.ridge_allocate(size) >>> 0 : 0;
      if (at === 0) throw new RidgeError(`there is no room for ${size} bytes`, "overLimit");
      this.blocks.push([at, size]);
    }
    this.raw.push(at);
    return at;
  }

  /** The address and the count of a list that was returned. @param {number} at */
  span(at) {
    return new Uint32Array(this.memory, at, 2);
  }
}

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** @type {(codec: Codec) => Marshaller} */
const value = (codec) => ({
  pass(call, given) {
    if (codec.raw) return void call.raw.push(codec.raw(given));
    const at = call.pointer(codec.size);
    codec.write(call.instance.view, at, given);
  },
  size: codec.size,
  take: (call, at) => codec.read(call.instance.view, at),
});

/** @type {Marshaller} */
const text = {
  pass(call, given) {
    const bytes = encoder.encode(typeof given === "string" && !given.includes("\0") ? given : refuse(given, "a string with no zero in it"));
    const at = call.pointer(bytes.length + 1);
    new Uint8Array(call.memory, at, bytes.length + 1).fill(0, -1).set(bytes);
  },
  size: 8,
  take: (call, at) => decoder.decode(new Uint8Array(call.memory, ...call.span(at))),
};

/** @type {(codec: Codec) => Marshaller} */
const list = (codec) => ({
  pass(call, /** @type {any} */ given) {
    const typed = codec.array && given instanceof codec.array;
    if (!typed && !Array.isArray(given)) refuse(given, codec.array ? `a ${codec.array.name} or an array` : "an array");
    const at = call.pointer(given.length * codec.size);
    const view = call.instance.view;
    if (typed) new codec.array(call.memory, at, given.length).set(given);
    else for (let index = 0; index < given.length; index++) codec.write(view, at + index * codec.size, given[index]);
    call.raw.push(given.length);
  },
  size: 8,
  take(call, at) {
    const [first, length] = call.span(at);
    const view = call.instance.view;
    if (codec.array) return new codec.array(call.memory, first, length).slice();
    return Array.from({ length }, (_, index) => codec.read(view, first + index * codec.size));
  },
});

/** What the call does not fill stays as it was. @type {(codec: Codec) => Marshaller} */
const buffer = (codec) => ({
  ...list(codec),
  pass(call, /** @type {any} */ given) {
    list(codec).pass(call, given instanceof codec.array ? given : refuse(given, `a ${codec.array.name}`));
    const [at, length] = call.raw.slice(-2);
    call.fills.push(() => given.set(new codec.array(call.memory, at, length)));
  },
});

/** @type {(source: URL | string | BufferSource | WebAssembly.Module) => Promise<WebAssembly.Module>} */
const compile = async (source) => {
  if (source instanceof WebAssembly.Module) return source;
  if (!(source instanceof URL) && typeof source !== "string") return WebAssembly.compile(source);
  if (source instanceof URL ? source.protocol === "file:" : !globalThis.location && !source.includes("://")) {
    // By a name that bundlers do not follow.
    const files = "node:fs/promises";
    return WebAssembly.compile(await (await import(/* webpackIgnore: true */ /* @vite-ignore */ files)).readFile(source));
  }
  const response = await fetch(source);
  if (!response.ok) throw new RidgeError(`${source}: ${response.status} ${response.statusText}`, response.status === 404 ? "notFound" : "unavailable");
  return WebAssembly.compile(await response.arrayBuffer());
};

/** @type {Promise<WebAssembly.Module> | undefined} */
let defaultModule;

/** Each runtime's instance is kept here, out of a script's reach. @type {WeakMap<Ridge, WasmInstance>} */
const instances = new WeakMap();

export class Ridge {
  /** @param {URL | string | BufferSource | WebAssembly.Module} [source] */
  static async create(source) {
    // A failed download is not cached, so that the next call tries again.
    const forget = (/** @type {unknown} */ cause) => {
      defaultModule = undefined;
      throw cause;
    };
    const module = await (source ? compile(source) : (defaultModule ??= compile(new URL("ridge.wasm", import.meta.url)).catch(forget)));
    const ridge = new Ridge();
    /** @type {(at: number, length: number) => void} */
    const panicked = (at, length) => {
      instance.panicMessage = decoder.decode(new Uint8Array(instance.wasm.memory.buffer, at >>> 0, length));
    };
    /** @type {WasmInstance} */
    const instance = new WasmInstance((await WebAssembly.instantiate(module, { ridge: { panicked, random: Math.random } })).exports);
    instances.set(ridge, instance);
    return ridge;
  }
}

/** @param {WasmInstance} instance */
const panicError = ({ panicMessage }) => new RidgeError(`a call panicked, and this runtime can no longer be used: ${panicMessage}`, "panic");

/** @type {(method: string, symbol: string, parameters: Record<string, Marshaller>, result?: Marshaller) => void} */
const bind = (method, symbol, parameters, result) => {
  const names = Object.keys(parameters);
  const marshallers = Object.values(parameters);
  /** @type {any} */ (Ridge.prototype)[method] = function (/** @type {unknown[]} */ ...given) {
    const instance = instances.get(this) ?? refuse(this, "from Ridge.create");
    if (instance.panicMessage) throw panicError(instance);
    const { wasm, runtime, used } = instance;
    const call = new Call(instance);
    try {
      for (let at = 0; at < marshallers.length; at++) {
        try {
          marshallers[at].pass(call, given[at]);
        } catch (cause) {
          throw cause instanceof TypeError ? new TypeError(`${method}, in ${names[at]}: ${cause.message}`) : cause;
        }
      }
      const out = result ? call.pointer(result.size) : 0;
      if (!wasm[symbol](runtime, ...call.raw)) {
        const message = new Uint8Array(call.memory, wasm.ridge_error(runtime) >>> 0);
        throw new RidgeError(decoder.decode(message.subarray(0, message.indexOf(0))), errorKinds[wasm.ridge_error_kind(runtime)]);
      }
      for (const fill of call.fills) fill();
      return result?.take(call, out);
    } catch (cause) {
      if (cause instanceof TypeError || cause instanceof RidgeError) throw cause;
      // A trap, as from a panic or from running out of memory, leaves the instance half-way through something.
      instance.panicMessage ??= String(cause);
      throw panicError(instance);
    } finally {
      instance.used = used;
      if (!instance.panicMessage) for (const [at, size] of call.blocks) wasm.ridge_deallocate(at, size);
    }
  };
};
