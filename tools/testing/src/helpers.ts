import { randomBytes } from 'node:crypto';
import { pause } from '#core/base';

export const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

/** Tests share a hub, so each names its own things. */
export const unique = (stem: string): string => `${stem}-${randomBytes(3).toString('hex')}`;

/** A property of a definition, as in `typed('Tags String[] mandatory')`. */
export function typed(words: string, more?: object): object {
  const [name, type, ...flags] = words.split(' ');
  const on = [...flags, ...(type!.endsWith('[]') ? ['array'] : [])];
  return { name, dataType: type!.replace('[]', ''), ...Object.fromEntries(on.map((flag) => [flag, true])), ...more };
}

/** Calls `probe` until it returns. Past the deadline, its last error stands. */
export async function eventually<Result>(probe: () => Result, seconds = 60): Promise<Awaited<Result>> {
  const deadline = performance.now() + seconds * 1000;
  for (;;) {
    try {
      return await probe();
    } catch (error) {
      if (performance.now() > deadline) throw error;
      await pause(50);
    }
  }
}
