import type { Provider, Type } from '@nestjs/common';
import { Chores } from './chores.js';

const SWEEP_EVERY_MS = 60_000;

interface Swept {
  /** Deletes old rows. Every replica may do so at once. */
  sweep(): Promise<unknown>;
}

/** A provider that has these stores sweep each minute. */
export const sweeps = (...stores: Type<Swept>[]): Provider => ({
  provide: Symbol('sweeps'),
  inject: [Chores, ...stores],
  useFactory: (chores: Chores, ...swept: Swept[]) =>
    chores.repeat({
      purpose: 'sweep old rows',
      everyMs: SWEEP_EVERY_MS,
      round: async () => void (await Promise.all(swept.map((store) => store.sweep()))),
    }),
});
