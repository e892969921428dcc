import { plural } from '#core/base';
import type { Evidence, Timing } from './machine.js';

const UNITS = Object.entries({ day: 86_400_000, hour: 3_600_000, minute: 60_000 });

export function durationText(ms: number): string {
  const [unit, unitMs] = UNITS.find(([, each]) => ms % each === 0) ?? ['second', 1000];
  return plural(ms / unitMs, unit);
}

const numberText = (number: number) => String(Number(number.toPrecision(12)));

/** Says in a sentence why an alarm is raised. */
export function messageOf(when: string | undefined, { raiseAfterMs }: Timing, evidence: Evidence | undefined): string {
  const duration = durationText(raiseAfterMs);
  if (when === undefined) return `Nothing has come from it for ${duration}.`;
  if (!evidence?.measure) return raiseAfterMs > 0 ? `${when} has been true for ${duration}.` : `${when} is true.`;
  const { field, sign, limit, peak } = evidence.measure;
  const beyond = `${peak === limit ? 'at' : sign > 0 ? 'above' : 'below'} ${numberText(limit)}`;
  return raiseAfterMs > 0
    ? `${field} has been ${beyond} for ${duration}, and has reached ${numberText(peak)}.`
    : `${field} is ${numberText(peak)}, which is ${beyond}.`;
}
