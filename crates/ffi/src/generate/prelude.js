// @ts-check

/**
 * How a type lies in memory.
 * @typedef {object} Codec
 * @property {number} size
 * @property {(view: DataView, at: number) => unknown} read
 * @property {(view: DataView, at: number, given: unknown) => void} write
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
  const fields = Object.entries(layout);
  return {
    size,
    read: (view, at) => Object.fromEntries(fields.map(([name, [codec, offset]]) => [name, codec.read(view, at + offset)])),
    write(view, at, /** @type {any} */ given = {}) {
      if (typeof given !== "object" || given === null || Array.isArray(given)) refuse(given, `{ ${Object.keys(layout).join(", ")} }`);
      // A misspelt field would silently have its default. Instances, such as three.js's vectors, have more of their own.
      if (Object.getPrototypeOf(given) === Object.prototype) {
        for (const name in given) if (!Object.hasOwn(layout, name)) refuse(name, `one of ${Object.keys(layout).join(", ")}`);
      }
      for (const [name, [codec, offset, standard]] of fields) {
        const own = given[name] ?? standard;
        // What is left out of a part has the default of that part here: a scale of { x: 2 } is 1 along Y.
        const partial = !codec.raw && own !== standard && Object.getPrototypeOf(own) === Object.prototype;
        codec.write(view, at + offset, partial ? { .../** @type {object} */ (standard), ...own } : own);
      }
    },
  };
};

/** The arguments of one call, and the memory that they take. */
class Call {
  /** @type {(number | bigint)[]} */
  raw = [];
  /** @type {[number, number][]} */
  blocks = [];
  /** @type {(() => void)[]} What to copy out if the call succeeds. */
  fills = [];

  /** @param {any} wasm */
  constructor(wasm) {
    this.wasm = wasm;
  }

  /** Any allocation or call may replace this. @returns {ArrayBuffer} */
  get memory() {
    return this.wasm.memory.buffer;
  }

  /** Passes a pointer to some zeroed bytes. @param {number} size */
  pointer(size) {
    const at = size < 2 ** 31 ? this.wasm.ridge_allocate(size) >>> 0 : 0;
    if (at === 0) throw new RidgeError(`there is no room for ${size} bytes`);
    this.blocks.push([at, size]);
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
    codec.write(new DataView(call.memory), at, given);
  },
  size: codec.size,
  take: (call, at) => codec.read(new DataView(call.memory), at),
});

/** @type {Crossing} */
const text = {
  pass(call, given) {
    const bytes = encoder.encode(typeof given === "string" && !given.includes("\0") ? given : refuse(given, "a string with no zero in it"));
    const at = call.pointer(bytes.length + 1);
    new Uint8Array(call.memory, at).set(bytes);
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
    const view = new DataView(call.memory);
    if (typed) new codec.array(call.memory, at, given.length).set(given);
    else for (let index = 0; index < given.length; index++) codec.write(view, at + index * codec.size, given[index]);
    call.raw.push(given.length);
  },
  size: 8,
  take(call, at) {
    const [[first, length], view] = [call.span(at), new DataView(call.memory)];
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

/** Out of a script's reach. @type {WeakMap<Ridge, { wasm: any, runtime: number, fault?: string }>} */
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
    /** @type {{ wasm: any, runtime: number, fault?: string }} */
    const inside = { wasm: (await WebAssembly.instantiate(module, { ridge: { panicked, random: Math.random } })).exports, runtime: 0 };
    inside.runtime = inside.wasm.ridge_create();
    insides.set(ridge, inside);
    return ridge;
  }
}

/** @type {(method: string, symbol: string, parameters: Record<string, Crossing>, result?: Crossing) => void} */
const bind = (method, symbol, parameters, result) => {
  const crossings = Object.entries(parameters);
  /** @type {any} */ (Ridge.prototype)[method] = function (/** @type {unknown[]} */ ...given) {
    const inside = insides.get(this) ?? refuse(this, "from Ridge.create");
    const broken = () => new RidgeError(`a call panicked, and this runtime can no longer be used: ${inside.fault}`);
    if (inside.fault) throw broken();
    const [{ wasm, runtime }, call] = [inside, new Call(inside.wasm)];
    try {
      crossings.forEach(([name, crossing], at) => {
        try {
          crossing.pass(call, given[at]);
        } catch (cause) {
          throw cause instanceof TypeError ? new TypeError(`${method}, in ${name}: ${cause.message}`) : cause;
        }
      });
      const [out, succeeded] = [result ? call.pointer(result.size) : 0, wasm[symbol](runtime, ...call.raw)];
      if (!succeeded) {
        const message = new Uint8Array(call.memory, wasm.ridge_error(runtime) >>> 0);
        throw new RidgeError(decoder.decode(message.subarray(0, message.indexOf(0))));
      }
      call.fills.forEach((fill) => fill());
      return result?.take(call, out);
    } catch (cause) {
      if (cause instanceof TypeError || cause instanceof RidgeError) throw cause;
      // A trap, as from a panic or from running out of memory, leaves the instance half-way through something.
      inside.fault ??= String(cause);
      throw broken();
    } finally {
      if (!inside.fault) call.blocks.forEach(([at, size]) => wasm.ridge_deallocate(at, size));
    }
  };
};
