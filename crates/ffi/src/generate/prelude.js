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
 * @typedef {object} Crossing
 * @property {(call: Call, given: unknown) => void} pass
 * @property {number} size
 * @property {(call: Call, at: number) => unknown} take
 */

export class RidgeError extends Error {
  name = "RidgeError";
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

/** @type {(meanings: unknown[]) => Codec} */
const choice = (meanings) => ({
  ...scalar(Uint32Array, "Uint32", (given) =>
    meanings.includes(given) ? meanings.indexOf(given) : refuse(given, `one of ${meanings.join(", ")}`),
  ),
  array: undefined,
  read: (view, at) => meanings[view.getUint32(at, true)],
});

const flag = choice([false, true]);

/** @type {(size: number, layout: Record<string, [Codec, number, unknown]>) => Codec} */
const record = (size, layout) => {
  const fields = Object.entries(layout).map(([name, [codec, offset, standard]]) => ({ name, codec, offset, standard }));
  const blank = Object.fromEntries(fields.map(({ name, standard }) => [name, standard]));
  return {
    size,
    read(view, at) {
      const whole = { ...blank };
      for (const { name, codec, offset } of fields) whole[name] = codec.read(view, at + offset);
      return whole;
    },
    // What is left out of a part has the default of that part in the whole: a scale of { x: 2 } is 1 along Y.
    write(view, at, /** @type {any} */ given = blank, /** @type {any} */ defaults = blank) {
      if (typeof given !== "object" || given === null || Array.isArray(given)) refuse(given, `{ ${Object.keys(layout).join(", ")} }`);
      // A misspelt field would silently have its default. Instances, such as three.js's vectors, have more of their own.
      if (given !== defaults && Object.getPrototypeOf(given) === Object.prototype) {
        for (const name in given) if (!Object.hasOwn(layout, name)) refuse(name, `one of ${Object.keys(layout).join(", ")}`);
      }
      for (const { name, codec, offset } of fields) {
        const standard = defaults[name];
        codec.write(view, at + offset, given[name] ?? standard, standard);
      }
    },
  };
};

/** Bytes that are kept for small arguments, which then need no allocation. */
const SCRATCH = 1024;

/** One instance of the module, and the runtime in it. */
class Inside {
  /** @type {string | undefined} */
  fault;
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

  /** @param {Inside} inside */
  constructor(inside) {
    this.inside = inside;
  }

  get memory() {
    return this.inside.view.buffer;
  }

  /** Passes a pointer to some bytes. @param {number} size */
  pointer(size) {
    const { inside } = this;
    let at = inside.scratch + inside.used;
    if (inside.used + size < SCRATCH) {
      inside.used += (size + 7) & ~7;
    } else {
      at = size < 2 ** 31 ? inside.wasm.ridge_allocate(size) >>> 0 : 0;
      if (at === 0) throw new RidgeError(`there is no room for ${size} bytes`);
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

const [encoder, decoder] = [new TextEncoder(), new TextDecoder("utf-8", { ignoreBOM: true })];

/** @type {(codec: Codec) => Crossing} */
const value = (codec) => ({
  pass(call, given) {
    if (codec.raw) return void call.raw.push(codec.raw(given));
    const at = call.pointer(codec.size);
    codec.write(call.inside.view, at, given);
  },
  size: codec.size,
  take: (call, at) => codec.read(call.inside.view, at),
});

/** @type {Crossing} */
const text = {
  pass(call, given) {
    const bytes = encoder.encode(typeof given === "string" && !given.includes("\0") ? given : refuse(given, "a string with no zero in it"));
    const at = call.pointer(bytes.length + 1);
    new Uint8Array(call.memory, at, bytes.length + 1).fill(0, -1).set(bytes);
  },
  size: 8,
  take: (call, at) => decoder.decode(new Uint8Array(call.memory, ...call.span(at))),
};

/** @type {(codec: Codec) => Crossing} */
const list = (codec) => ({
  pass(call, /** @type {any} */ given) {
    const typed = codec.array && given instanceof codec.array;
    if (!typed && !Array.isArray(given)) refuse(given, codec.array ? `a ${codec.array.name} or an array` : "an array");
    const at = call.pointer(given.length * codec.size);
    const view = call.inside.view;
    if (typed) new codec.array(call.memory, at, given.length).set(given);
    else for (let index = 0; index < given.length; index++) codec.write(view, at + index * codec.size, given[index]);
    call.raw.push(given.length);
  },
  size: 8,
  take(call, at) {
    const [[first, length], view] = [call.span(at), call.inside.view];
    if (codec.array) return new codec.array(call.memory, first, length).slice();
    return Array.from({ length }, (_, index) => codec.read(view, first + index * codec.size));
  },
});

/** What the call does not fill stays as it was. @type {(codec: Codec) => Crossing} */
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
  if (!response.ok) throw new RidgeError(`${source}: ${response.status} ${response.statusText}`);
  return WebAssembly.compile(await response.arrayBuffer());
};

/** @type {Promise<WebAssembly.Module> | undefined} */
let standardModule;

/** Out of a script's reach. @type {WeakMap<Ridge, Inside>} */
const insides = new WeakMap();

export class Ridge {
  /** @param {URL | string | BufferSource | WebAssembly.Module} [source] */
  static async create(source) {
    const forget = (/** @type {unknown} */ cause) => ((standardModule = undefined), Promise.reject(cause));
    const module = await (source ? compile(source) : (standardModule ??= compile(new URL("ridge.wasm", import.meta.url)).catch(forget)));
    const ridge = new Ridge();
    /** @type {(at: number, length: number) => void} */
    const panicked = (at, length) => {
      inside.fault = decoder.decode(new Uint8Array(inside.wasm.memory.buffer, at >>> 0, length));
    };
    /** @type {Inside} */
    const inside = new Inside((await WebAssembly.instantiate(module, { ridge: { panicked, random: Math.random } })).exports);
    insides.set(ridge, inside);
    return ridge;
  }
}

/** @param {Inside} inside */
const broken = ({ fault }) => new RidgeError(`a call panicked, and this runtime can no longer be used: ${fault}`);

/** @type {(method: string, symbol: string, parameters: Record<string, Crossing>, result?: Crossing) => void} */
const bind = (method, symbol, parameters, result) => {
  const [names, crossings] = [Object.keys(parameters), Object.values(parameters)];
  /** @type {any} */ (Ridge.prototype)[method] = function (/** @type {unknown[]} */ ...given) {
    const inside = insides.get(this) ?? refuse(this, "from Ridge.create");
    if (inside.fault) throw broken(inside);
    const { wasm, runtime, used } = inside;
    const call = new Call(inside);
    try {
      for (let at = 0; at < crossings.length; at++) {
        try {
          crossings[at].pass(call, given[at]);
        } catch (cause) {
          throw cause instanceof TypeError ? new TypeError(`${method}, in ${names[at]}: ${cause.message}`) : cause;
        }
      }
      const out = result ? call.pointer(result.size) : 0;
      if (!wasm[symbol](runtime, ...call.raw)) {
        const message = new Uint8Array(call.memory, wasm.ridge_error(runtime) >>> 0);
        throw new RidgeError(decoder.decode(message.subarray(0, message.indexOf(0))));
      }
      call.fills.forEach((fill) => fill());
      return result?.take(call, out);
    } catch (cause) {
      if (cause instanceof TypeError || cause instanceof RidgeError) throw cause;
      // A trap, as from a panic or from running out of memory, leaves the instance half-way through something.
      inside.fault ??= String(cause);
      throw broken(inside);
    } finally {
      inside.used = used;
      if (!inside.fault) call.blocks.forEach(([at, size]) => wasm.ridge_deallocate(at, size));
    }
  };
};
