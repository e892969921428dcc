// Format 2 kept state as pages of JSON items. This hands them to today's operators. docs/internals/formats.md has both.
import { getOrAdd, itemAt } from '#core/base';
import { Analytic } from '../operators/analytic.js';
import { Matcher } from '../operators/match.js';
import { Source } from '../operators/source.js';
import { StreamJoin } from '../operators/stream-join.js';
import type { Node } from '../plan/plan.js';
import { columnOf } from '../rows/column.js';
import { A_STREAM, HEAD, HEAD_SIZE, numberOfStream, writeHead, type Cause } from '../rows/heads.js';
import { recordsIn } from '../rows/records.js';
import { Rows } from '../rows/rows.js';
import { scratch } from '../rows/scratch.js';
import type { Side } from '../run/fork.js';
import type { Holder, Run, Stage } from '../run/stage.js';
import { decode } from '../state/codec.js';
import { CLOCK, SenderClocks, TRAIT } from '../time/sender-clocks.js';
import { Tolerances } from '../time/tolerances.js';
import type { Key } from '../values/compare.js';
import type { Value } from '../values/value.js';
import { GroupedWindow, LAST } from '../windows/parts.js';
import { moveSeamPast, timeWithin } from './seam.js';
import { columnsOfKey, partialsOfFormat2 } from './values.js';

interface Row {
  readonly values: readonly Value[];
  readonly time: number;
  readonly cause: Cause;
}
type Part = [
  number,
  Value[],
  unknown[],
  string,
  number,
  number,
  number | null,
  unknown,
  0 | 1,
  (Partial<Cause> & { last?: number })?,
];
type Lineup = [time: number, frames: [Side, Cause, (string[] | null)[]][], cells: unknown[]];
type Clock = Record<'latest' | 'heardAt' | 'pause', number> & {
  key: Key;
  isNameless: boolean;
  isRelayed?: boolean;
  earlier: number[];
};
/** Visits each item of a store, with a step for each of its pages. */
type EachOf = <Item>(store: string, visit: (item: Item) => void) => Generator<void, void>;

const ONLY_ROW = [0];

/** It works in steps, and gives the keys that it has read, which must then be deleted. */
export function* adoptFormat2(
  stages: ReadonlyMap<Node, Stage>,
  run: Run,
  firings: ReadonlyMap<string, number>,
): Generator<void, string[]> {
  const pages = new Map<string, { key: string; number: number; text: string }[]>();
  for (const [key, text] of run.state.texts) {
    const [, store, number] = /^(.*)\/(\d+)$/s.exec(key) ?? [];
    if (store !== undefined) getOrAdd(pages, store, () => []).push({ key, number: Number(number), text });
  }
  if (pages.size === 0 && firings.size === 0) return [];
  for (const stage of stages.values()) {
    function* eachOf<Item>(store: string, visit: (item: Item) => void): Generator<void, void> {
      for (const { text } of (pages.get(stage.nameOf(store)) ?? []).sort((a, b) => a.number - b.number)) {
        for (const item of decode(text) as Item[]) visit(item);
        yield;
      }
    }
    const counters = { ...stage.counters };
    stage.isSilent = true;
    yield* adopt(stage, eachOf, firings.get(stage.id) ?? -Infinity);
    stage.isSilent = false;
    Object.assign(stage.counters, counters);
  }
  return [...pages.values()].flat().map(({ key }) => key);
}

function* adopt(stage: Stage, eachOf: EachOf, firedAt: number): Generator<void, void> {
  const { operator, run } = stage;
  if (operator instanceof Source) return yield* adoptClocks(operator, eachOf);
  if (!stage.isHolder) return;
  const holder = operator as Holder;
  if (operator instanceof GroupedWindow) {
    yield* eachOf<Part>('parts', ([due]) => moveSeamPast(operator.spec.window, due));
    yield* eachOf<Part>('parts', (part) => adoptPart(operator, part, run));
  }
  if (operator instanceof Matcher) yield* eachOf<Row>('rows', (row) => stage.take(rowsOf(row, run), ONLY_ROW, 'left'));
  // What had entered its window or pattern does so again.
  while (holder.due <= firedAt) yield scratch.within(() => holder.fire(firedAt + 1));

  if (operator instanceof StreamJoin) {
    yield* eachOf<Row & { side: Side; isMatched: boolean }>('held', (held) => {
      const values = held.side === 'left' ? held.values : held.values.slice(operator.spec.slot);
      scratch.within(() => operator.adopt(rowsOf({ ...held, values }, run), held.side, held.isMatched));
    });
  }
  for (const histories of operator instanceof Analytic ? operator.histories : []) {
    const { slot, keys } = histories.call;
    yield* eachOf<{ key: Key; time: number; kept: unknown }>(`call${slot}`, ({ key, time, kept }) =>
      histories.adopt(histories.open(0, columnsOfKey(key, keys.length), 0, time), time, kept),
    );
  }
  // These have had no turn yet, and a holder sends nothing as it takes them.
  stage.isSilent = false;
  yield* eachOf<Lineup>('lineups', (lineup) => {
    for (const { row, side } of rowsIn(lineup)) stage.take(rowsOf(row, run), ONLY_ROW, side);
  });
  stage.noteFiring(0, firedAt);
}

function rowsOf({ values, time, cause }: Row, run: Run): Rows {
  const heads = new Float64Array(HEAD_SIZE);
  writeHead(heads, 0, cause, cause.element);
  heads[HEAD.time] = time;
  heads[HEAD.details] = itemAt(heads, HEAD.details) + A_STREAM * numberOfStream(run.streams, cause.stream);
  return new Rows(
    run,
    1,
    heads,
    values.map((value) => recordsIn(columnOf(value))),
  );
}

function* rowsIn([time, frames, cells]: Lineup): Generator<{ row: Row; side: Side }> {
  for (let at = 0; at < cells.length;) {
    const [side, common, shapes] = itemAt(frames, cells[at] as number);
    const cause = { ...common, offset: cells[at + 1] as number };
    at += 3;
    const values = shapes.map((names) => (names ? new Map(names.map((name) => [name, cells[at++]])) : cells[at++]));
    yield { row: { values: values as Value[], time, cause }, side };
  }
}

function adoptPart({ parts, spec }: GroupedWindow, part: Part, run: Run): void {
  const [due, keys, partials, stream, partition, offset, arrivalMs, , isMuted, rest] = part;
  const { totals, inputs, time = timeWithin(spec.window, due) } = partialsOfFormat2(spec.aggregates, partials);
  const cause = { ...rest, stream, partition, offset, arrivalMs: arrivalMs ?? undefined, isMuted: isMuted === 1 };
  const id = parts.include(rowsOf({ values: [], time, cause }, run), 0, keys.map(columnOf), inputs, totals);
  parts.table.set(id, LAST, Math.max(parts.table.get(id, LAST), rest?.last ?? due));
}

function* adoptClocks({ keeper, spec }: Source, eachOf: EachOf): Generator<void, void> {
  if (keeper instanceof Tolerances) {
    yield* eachOf<Clock>('timelines', ({ key, latest, heardAt }) => {
      const [, partition, type, text = ''] = /^([^/]*)(?:\/(\w+)\/(.*))?$/s.exec(`${key}`) ?? [];
      const over = type === 'string' ? text : type === 'bigint' ? BigInt(text) : type && (JSON.parse(text) as Key);
      keeper.note(keeper.find(Number(partition), columnsOfKey(over ?? null, spec.over.length), 0), latest, heardAt);
    });
  }
  if (!(keeper instanceof SenderClocks)) return;
  const { table } = keeper;
  yield* eachOf<Clock>('clocks', ({ key, isNameless, isRelayed, latest, heardAt, pause, earlier }) => {
    const senders = isNameless ? [columnOf(null)] : columnsOfKey(key, Math.max(1, spec.over.length));
    const id = keeper.findClock(0, senders, 0, Number(key)) || table.insert();
    const traits =
      (isNameless ? TRAIT.nameless : 0) | (isRelayed ? TRAIT.relayed : 0) | TRAIT.wasSlow | TRAIT.heardTwice;
    const fields = { latest, heardAt, pause, traits, spanStart: itemAt(earlier, 0), spanBefore: itemAt(earlier, 1) };
    for (const [name, field] of Object.entries(CLOCK)) table.set(id, field, fields[name as keyof typeof CLOCK]);
    keeper.hear(heardAt);
  });
  yield* eachOf<{ at: number }>('waking', ({ at }) => keeper.wake(at));
}
