// The build makes go.js from Go's own loader.

export interface Go {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}

/** Sets the globals that a Go program expects, and returns the loader's class. */
export function install(): new () => Go;
