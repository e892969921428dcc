import { must } from '#core/base';
import { Hub } from '#testing';
import type { Finding, Options } from './measure.js';

export type Paths<Shared> = Record<string, (shared: Shared, options: Options) => Promise<Finding>>;

/** Paths that share what is slow to start. */
export interface Suite {
  readonly paths: readonly string[];
  run(chosen: readonly string[], options: Options): AsyncIterable<[path: string, finding: Finding]>;
}

export function suite<Shared>(
  open: (options: Options) => Promise<Shared>,
  close: (shared: Shared) => Promise<unknown>,
  paths: Paths<Shared>,
): Suite {
  return {
    paths: Object.keys(paths),
    async *run(chosen, options) {
      const shared = await open(options);
      try {
        for (const path of chosen) {
          console.error(`\n${path}`);
          yield [path, await must(paths[path], 'the path is known')(shared, options)];
        }
      } finally {
        await close(shared);
      }
    },
  };
}

/** On a new hub with default settings. */
export const onHub = (paths: Paths<Hub>): Suite =>
  suite(
    () => Hub.start(),
    (hub) => hub.remove(),
    paths,
  );
