import { Hub } from '#testing';
import type { Finding, Options } from './measure.js';

/** Paths that share what is slow to start. */
export interface Suite {
  readonly paths: readonly string[];
  run(chosen: readonly string[], options: Options): AsyncIterable<[path: string, finding: Finding]>;
}

export function suite<Shared>(
  open: (options: Options) => Promise<Shared>,
  close: (shared: Shared) => Promise<unknown>,
  paths: Record<string, (shared: Shared, options: Options) => Promise<Finding>>,
): Suite {
  return {
    paths: Object.keys(paths),
    async *run(chosen, options) {
      const shared = await open(options);
      try {
        for (const path of chosen) {
          console.error(`\n${path}`);
          yield [path, await paths[path]!(shared, options)];
        }
      } finally {
        await close(shared);
      }
    },
  };
}

/** On a new hub with default settings. */
export const onHub = (paths: Record<string, (hub: Hub, options: Options) => Promise<Finding>>): Suite =>
  suite(
    () => Hub.start(),
    (hub) => hub.remove(),
    paths,
  );
