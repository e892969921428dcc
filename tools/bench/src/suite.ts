import { must } from '#core/base';
import { Hub } from '#testing';
import type { Finding, Options } from './measure.js';

export type Paths<Shared> = Record<string, (shared: Shared, options: Options) => Promise<Finding>>;

/** Paths that share what is slow to start. */
export interface Suite {
  readonly paths: readonly string[];
  run(chosen: readonly string[], options: Options): Promise<Record<string, Finding>>;
}

/** The benchmark goes on, so that the other paths' minutes are not thrown away. */
export function fail(error: unknown): void {
  console.error(error);
  process.exitCode = 1;
}

export function suite<Shared>(
  open: (options: Options, chosen: readonly string[]) => Promise<Shared>,
  close: (shared: Shared) => Promise<unknown>,
  paths: Paths<Shared>,
): Suite {
  return {
    paths: Object.keys(paths),
    async run(chosen, options) {
      const findings: Record<string, Finding> = {};
      const shared = await open(options, chosen);
      for (const path of chosen) {
        console.error(`\n${path}`);
        try {
          findings[path] = await must(paths[path], 'the path is known')(shared, options);
        } catch (error) {
          fail(error);
        }
      }
      await close(shared).catch(fail);
      return findings;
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
