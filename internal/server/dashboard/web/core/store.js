import { useLayoutEffect, useState } from "preact/hooks";

/**
 * A value that the whole page shares.
 * @template T
 */
export class Store {
  /** @type {Set<() => void>} */
  #listeners = new Set();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    if (value !== this.value) {
      this.value = value;
      for (const listener of [...this.#listeners]) listener();
    }
  }

  /**
   * Calls a function after each change, and returns one that ends that.
   * @param {() => void} listener
   */
  listen(listener) {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

/**
 * Returns a store's value, and renders again when it changes.
 * @template T
 * @param {Store<T>} store
 */
export function useStore(store) {
  const [, setSeen] = useState(() => store.value);
  useLayoutEffect(() => {
    const update = () => setSeen(() => store.value);
    update();
    return store.listen(update);
  }, [store]);
  return store.value;
}
