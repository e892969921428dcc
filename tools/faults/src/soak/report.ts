import { groupBy } from '#core/base';
import type { SoakEvidence } from '../evidence.js';
import type { Holdings } from './growth.js';

export function printSample(sample: Readonly<Record<string, Holdings>>): void {
  const parts = Object.entries(sample).map(
    ([name, { liveMb, residentMb }]) => `${name} ${liveMb.toFixed(1)}/${residentMb.toFixed(0)}`,
  );
  console.log(`MB live/resident | ${parts.join(', ')}`);
}

export function printGrowth(growth: SoakEvidence['growth']): void {
  const short = (value: number) => Math.round(value * 10) / 10;
  const rows = [...groupBy(growth, ({ process }) => process)].map(([name, measures]) => [
    name,
    Object.fromEntries(measures.map(({ measure, middle, last }) => [measure, `${short(middle)} → ${short(last)}`])),
  ]);
  console.log('Medians of the middle and the last third:');
  console.table(Object.fromEntries(rows));
}
