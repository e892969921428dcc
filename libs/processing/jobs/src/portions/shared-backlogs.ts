import { Inject, Injectable } from '@nestjs/common';
import { errorText, itemAt, must } from '#core/base';
import type { LogPosition } from '#core/events';
import { decode } from '#languages/stream-sql';
import { EventLog } from '#platform/kafka';
import { Logger } from '#platform/service';
import { Settings } from '#platform/settings';
import type { Position } from '#streams/leases';
import { LogEnds } from '../running/log-ends.js';
import { cutsBetween, eventsBetween, type Cut } from './cuts.js';
import { DIGEST_WAIT_MS, type Portion, type Section } from './portion.js';
import { PortionQueue } from './portion-queue.js';

/** Enough to keep eight workers busy, which is about what one task can merge. */
const PORTIONS_AHEAD = 16;

/** A task, as far as it has read. */
export interface Backlog extends Omit<Portion, 'ranges'> {
  readonly positions: readonly Position[];
  readonly clockMs: number;
  /** After it no more portions are offered. */
  readonly until: AbortSignal | undefined;
}

/** Has all aggregators digest what a task has not read yet. */
@Injectable()
export class SharedBacklogs {
  constructor(
    private readonly queue: PortionQueue,
    private readonly ends: LogEnds,
    private readonly eventLog: EventLog,
    private readonly log: Logger,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  /**
   * Gives `merge` the sections in order, until it refuses one or little is left. Returns whether all went well.
   * Either way the task can go on alone after the last that it took, so only `merge`'s own faults are thrown.
   */
  async share(backlog: Backlog, merge: (section: Section) => Promise<boolean>, signal: AbortSignal): Promise<boolean> {
    const sections = this.#sections(backlog, signal);
    try {
      for (;;) {
        let next;
        try {
          next = await sections.next();
        } catch (error) {
          this.log.debug(`A task goes on alone: ${errorText(error)}`);
          return false;
        }
        if (next.done) return true;
        if (!(await merge(next.value))) return false;
      }
    } finally {
      await sections.return();
    }
  }

  async *#sections({ positions, clockMs, until, ...job }: Backlog, signal: AbortSignal): AsyncGenerator<Section, void> {
    let starts: readonly number[] = positions.map(({ offset }) => offset);
    const cuts = this.#cuts(positions, { ms: clockMs, offsets: starts });
    const offered: { id: string; ends: readonly number[] }[] = [];
    try {
      for (;;) {
        for (let cut; offered.length < PORTIONS_AHEAD && !until?.aborted && !(cut = await cuts.next()).done;) {
          signal.throwIfAborted();
          const ends = cut.value.offsets;
          const ranges = positions.map(({ stream, partition, liveFrom }, at) => {
            return { stream, partition, liveFrom, offset: itemAt(starts, at), end: itemAt(ends, at) };
          });
          starts = ends;
          offered.push({ id: await this.queue.offer({ ...job, ranges }), ends });
        }
        const [first] = offered;
        if (!first) return;
        yield* this.#sectionsOf(first.id, first.ends, signal);
        offered.shift();
      }
    } finally {
      // If Postgres is away, they expire.
      if (offered.length > 0) await this.queue.withdraw(offered.map(({ id }) => id)).catch(() => {});
    }
  }

  async *#sectionsOf(id: string, ends: readonly number[], signal: AbortSignal): AsyncGenerator<Section, void> {
    const digest = await this.queue.collect(id, DIGEST_WAIT_MS, signal);
    let section: Section | undefined;
    for (const line of digest ? digest.split('\n') : []) yield (section = decode(line) as Section);
    if (!section?.reached.every(({ offset }, at) => offset === ends[at])) throw new Error('A digest is not whole.');
  }

  async *#cuts(partitions: readonly LogPosition[], start: Cut): AsyncGenerator<Cut, void> {
    const events = this.settings.jobPortionEvents;
    const offsetsAt = (ms: number) => perPartition(partitions, (name) => this.eventLog.offsetsAt(name, new Date(ms)));
    for (let last = start; ;) {
      const end = await this.#lastCut(partitions, offsetsAt);
      if (!end || end.ms <= last.ms || eventsBetween(last.offsets, end.offsets) < 2 * events) return;
      for await (const cut of cutsBetween(last, end, events, offsetsAt)) yield (last = cut);
    }
  }

  /** The latest before which every event can be read. Nothing, if one that is still being written may belong there. */
  async #lastCut(partitions: readonly LogPosition[], offsetsAt: (ms: number) => Promise<number[]>) {
    let ms = Infinity;
    const stamped = await perPartition(partitions, async (stream) => {
      const { ends, completeMs } = await this.ends.confirm(stream);
      ms = Math.min(ms, completeMs);
      return ends;
    });
    const readable = await perPartition(partitions, (stream) => this.eventLog.offsetsAt(stream, 'latest'));
    const offsets = await offsetsAt(ms);
    return readable.every((end, at) => itemAt(offsets, at) < end || end >= itemAt(stamped, at))
      ? { ms, offsets }
      : undefined;
  }
}

async function perPartition(
  partitions: readonly LogPosition[],
  ask: (stream: string) => Promise<readonly number[]>,
): Promise<number[]> {
  const answers = new Map<string, readonly number[]>();
  for (const { stream } of partitions) if (!answers.has(stream)) answers.set(stream, await ask(stream));
  return partitions.map(({ stream, partition }) =>
    must(answers.get(stream)?.[partition], 'Kafka answers for each partition'),
  );
}
