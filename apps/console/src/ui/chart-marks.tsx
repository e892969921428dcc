import { Bell, Zap } from 'lucide-react';
import { groupBy, itemAt, lastOf } from '#core/base';
import { plural } from './format';

/** It is a command, unless it is an alarm. */
export interface Mark {
  readonly key: string;
  readonly atMs: number;
  readonly label: string;
  readonly isAlarm?: boolean;
  readonly onClick: () => void;
}

interface Props {
  readonly marks: readonly Mark[];
  /** Gives a time's place, in per cent of the width. */
  readonly shareOf: (atMs: number) => number;
  /** A button covers this much time. */
  readonly buttonMs: number;
  readonly zoomTo: ((period: { fromMs: number; toMs: number }) => void) | undefined;
}

/** Zooming in would not part marks that are nearer than this. */
const APART_MS = 1000;

/** Marks that would cover each other become one, which zooms in on them. */
function crowdsOf(marks: readonly Mark[], buttonMs: number): Mark[][] {
  const crowds: Mark[][] = [];
  for (const mark of marks.toSorted((a, b) => a.atMs - b.atMs)) {
    if (mark.atMs - (crowds.at(-1)?.[0]?.atMs ?? -Infinity) >= buttonMs) crowds.push([]);
    lastOf(crowds).push(mark);
  }
  return crowds;
}

export function ChartMarks({ marks, shareOf, buttonMs, zoomTo }: Props) {
  return crowdsOf(marks, zoomTo ? buttonMs : 0).map((crowd) => {
    const first = itemAt(crowd, 0);
    const last = lastOf(crowd);
    const lengthMs = last.atMs - first.atMs;
    const counts = [...groupBy(crowd, ({ isAlarm }) => (isAlarm ? 'alarm' : 'command'))];
    const gravest = crowd.find(({ isAlarm }) => isAlarm) ?? first;
    const { label, onClick } =
      zoomTo && lengthMs >= APART_MS
        ? {
            label: `Zoom in on ${counts.map(([noun, { length }]) => plural(length, noun)).join(' and ')}`,
            onClick: () => zoomTo({ fromMs: first.atMs - lengthMs, toMs: last.atMs + lengthMs }),
          }
        : gravest;
    const Icon = gravest.isAlarm ? Bell : Zap;
    return (
      <div
        key={first.key}
        className={gravest.isAlarm ? 'chart-mark alarm' : 'chart-mark'}
        style={{ left: `${shareOf(first.atMs)}%` }}
      >
        <button
          type="button"
          aria-label={crowd.length > 1 ? `${crowd.length} marks. ${label}` : label}
          title={label}
          onClick={onClick}
        >
          <Icon size={14} fill="currentColor" />
          {crowd.length > 1 && <sup>{crowd.length}</sup>}
        </button>
      </div>
    );
  });
}
