
/** A token for an object, exact in all its 64 bits. `0n` is none. Every use of one is checked. */
export type Handle<Kind extends string> = (bigint & { readonly kind: Kind }) | 0n;

/** Many handles of one kind. */
export interface Handles<H extends bigint> extends BigUint64Array {
  [index: number]: H;
}

/** What is left out has its default. */
export type Given<T> = { [K in keyof T]?: T[K] extends bigint | number | string | boolean ? T[K] : Given<T[K]> };

/** Ridge refused a call, and nothing has changed. An argument of the wrong type throws a `TypeError` instead. */
export class RidgeError extends Error {
  constructor(message?: string, kind?: ErrorKind);
  readonly kind: ErrorKind;
}
// TYPES

/** A world, with all that is kept beside it. It has memory of its own, which is collected when it is. */
export class Ridge {
  private constructor();

  /** Makes a runtime with an empty world. By default it loads `ridge.wasm` from beside this module. */
  static create(wasm?: URL | string | BufferSource | WebAssembly.Module): Promise<Ridge>;
  // METHODS
}
