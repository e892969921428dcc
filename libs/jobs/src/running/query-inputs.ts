import type { RecordView } from '#events';
import { hasOwnTimes, textAt, type Engine, type Plan } from '#stream-sql';
import { EventDecoder, type Replaying } from '../event-decoder.js';
import type { Reading } from '../job-binder.js';

/** Hands each record to the inputs that read its stream, with who sent it. */
export class QueryInputs {
  readonly #decoders: readonly EventDecoder[];
  readonly #needsSenders: boolean;

  constructor(plan: Plan, readings: readonly Reading[], engine: Engine, maxJsonDepth: number) {
    this.#decoders = readings.map((reading) => new EventDecoder(reading, engine, maxJsonDepth));
    this.#needsSenders = hasOwnTimes(plan);
  }

  /** `origin` is the task that emitted it, if one did. */
  push(record: RecordView, isMuted: boolean, origin: string | undefined, replaying?: Replaying): void {
    const { stream, partition, offset, arrivalMs } = record;
    for (const decoder of this.#decoders) {
      if (decoder.reading.stream.name !== stream) continue;
      const sender = this.#needsSenders ? (keyOf(record, decoder.reading) ?? origin) : undefined;
      const isRelayed = origin !== undefined || undefined;
      decoder.push(
        record,
        { stream, partition, offset, arrivalMs, sender, isRelayed, isMuted: isMuted || undefined },
        replaying,
      );
    }
  }
}

/** A definition's events are keyed by their indexed values, which tell nothing of who sent them. */
const keyOf = ({ bytes, keyAt, keyEnd }: RecordView, { stream }: Reading): string | undefined =>
  stream.definition || keyAt < 0 ? undefined : textAt(bytes, keyAt, keyEnd);
