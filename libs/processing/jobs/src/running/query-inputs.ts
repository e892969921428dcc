import { groupBy, must } from '#core/base';
import type { RecordView } from '#core/events';
import { causeAt, hasOwnTimes, type BlockCause, type Engine, type Plan } from '#languages/stream-sql';
import { EventDecoder, type Replaying } from '../event-decoder.js';
import type { Reading } from '../job-binder.js';
import type { RecordBlock } from './record-block.js';

/** Hands each record to the inputs that read its stream, with who sent it. */
export class QueryInputs {
  /** Of the record that is being pushed. */
  #block: RecordBlock | undefined;
  #row = 0;
  readonly #decoders: ReadonlyMap<string, readonly EventDecoder[]>;
  readonly #hasOwnTimes: boolean;
  readonly #isExact: boolean;

  constructor(plan: Plan, readings: readonly Reading[], engine: Engine, maxJsonDepth: number) {
    const decoders = readings.map((reading) => new EventDecoder(reading, engine, maxJsonDepth));
    this.#decoders = groupBy(decoders, ({ reading }) => reading.stream.name);
    this.#hasOwnTimes = hasOwnTimes(plan);
    this.#isExact = engine.policy.name === 'exact';
  }

  get current(): RecordView | undefined {
    return this.#block?.recordAt(this.#row);
  }

  /** Returns the first row that is left. `shouldPause` is asked after each record that becomes a row of the query. */
  push(block: RecordBlock, isMuted: boolean, shouldPause: () => boolean, replaying?: Replaying): number {
    const decoders = this.#decoders.get(block.stream) ?? [];
    const first = must(decoders[0], 'some input reads the stream');
    // Only `exact` tells senders' clocks apart. Under any policy a replay can be late, and its sender is then named.
    const needsSenders = this.#hasOwnTimes && (this.#isExact || replaying !== undefined);
    const common = causeOf(block, first.reading, isMuted, needsSenders);
    for (const { columns } of decoders) columns.read(block);
    // Several inputs must each have an event before any has the next.
    const { bulk, shortcut } = decoders.length === 1 && !replaying ? first.waysIn : {};
    bulk?.inspect(block, common, first.columns);
    shortcut?.inspect(block, common, first.columns);

    let row = block.start;
    while ((row = bulk ? bulk.take(row) : row) < block.end) {
      const cause = causeAt(block, common, (this.#row = row));
      this.#block = block;
      if (!shortcut?.take(row, cause))
        for (const decoder of decoders) decoder.push(block.recordAt(row), cause, replaying, row);
      this.#block = undefined;
      if (++row < block.end && shouldPause()) break;
    }
    return row;
  }
}

function causeOf(
  { stream, partition, arrivalMs, origin }: RecordBlock,
  reading: Reading,
  isMuted: boolean,
  needsSenders: boolean,
): BlockCause {
  return {
    stream,
    partition,
    offset: 0,
    arrivalMs,
    sender: needsSenders ? origin : undefined,
    isRelayed: origin !== undefined || undefined,
    isMuted: isMuted || undefined,
    // A definition's events are keyed by their indexed values, which tell nothing of who sent them.
    hasSendersAsKeys: needsSenders && !reading.stream.definition,
  };
}
