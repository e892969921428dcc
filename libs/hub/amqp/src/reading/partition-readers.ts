import { Injectable } from '@nestjs/common';
import { DAY_MS, errorText, lastOf, retry, TidegateError } from '#core/base';
import type { LogRecord } from '#core/events';
import { EventLog } from '#platform/kafka';
import { Logger } from '#platform/service';
import { Streams, type StreamEntity } from '#streams/streams';
import { findStream, partitionOf, permissionToRead, type Permit } from '../access/stream-access.js';
import type { AddressOf } from '../addresses.js';
import type { SendingLink } from '../wire/sending-link.js';
import { toEventMessage } from './event-message.js';
import { LastEvent } from './last-event.js';
import { PartitionEnds, type StreamPartition } from './partition-ends.js';
import { PartitionOwners } from './partition-owners.js';
import { ReaderGroups } from './reader-groups.js';
import { checkTime, outOfRange, parseEpoch, parseStart, type Start } from './start.js';

const RUNTIME_METRICS = 'com.microsoft:enable-receiver-runtime-metric';
/** How many events share one look-up of the partition's last. */
const EVENTS_PER_LOOKUP = 100;
const FAILURES_WORTH_A_WARNING = 5;

/** Sends a partition down a link. It holds one fetch, and asks Kafka for the next only when that has left. */
@Injectable()
export class PartitionReaders {
  constructor(
    private readonly streams: Streams,
    private readonly groups: ReaderGroups,
    private readonly owners: PartitionOwners,
    private readonly ends: PartitionEnds,
    private readonly eventLog: EventLog,
    private readonly log: Logger,
  ) {}

  /** Runs until the link is gone. */
  async serve(sender: SendingLink, address: AddressOf<'reader'>, permit: Permit): Promise<void> {
    const stream = await findStream(this.streams, address.stream, permit);
    permit(permissionToRead(stream));
    await this.groups.join(sender, address.group, stream);
    const place = { stream: stream.name, partition: partitionOf(stream, address.partition) };
    const { filters, properties, capabilities } = sender.attachOptions;
    const start = parseStart(filters);
    // This comes before the ownership, so that a reader who cannot start evicts nobody.
    const offset = await this.#firstOffset(stream, place, start);
    await this.owners.acquire(sender, { ...place, group: address.group }, parseEpoch(properties));
    sender.open('settled');

    const lastEvent = capabilities.includes(RUNTIME_METRICS) ? new LastEvent(this.ends, place) : undefined;
    for await (const records of this.#follow(place, offset, start, sender.signal)) {
      if (lastEvent) await this.#sendWithMetrics(sender, records, lastEvent);
      else await sender.send(records, toEventMessage);
    }
  }

  async #firstOffset({ retentionDays }: StreamEntity, place: StreamPartition, start: Start): Promise<number> {
    if (start.kind === 'offset') {
      const bounds = await this.ends.bounds(place);
      if (start.offset < bounds.start || start.offset > bounds.end) throw outOfRange(start.offset, bounds);
      return start.offset;
    }
    if (start.kind !== 'time') return this.ends.offsetAt(place, start.kind);
    const offset = await this.ends.offsetAt(place, new Date(start.timeMs));
    const keptSinceMs = Date.now() - (retentionDays ?? 0) * DAY_MS;
    checkTime(start.timeMs, { offset, bounds: await this.ends.bounds(place), keptSinceMs });
    return offset;
  }

  async *#follow(
    place: StreamPartition,
    offset: number,
    start: Start,
    signal: AbortSignal,
  ): AsyncGenerator<LogRecord[]> {
    const reader = this.eventLog.reader([{ ...place, offset }]);
    signal.addEventListener('abort', () => reader.close());
    const onFailure = (error: unknown, failures: number) => this.#onReadFailure(place, error, failures);
    // A time may lie ahead, and the events until then are not wanted.
    const notBeforeMs = start.kind === 'time' ? start.timeMs : 0;
    let mayBeginLater = start.kind === 'earliest';
    while (!signal.aborted) {
      for (const { records, gap } of await retry(() => reader.read(), { signal, onFailure })) {
        if (gap && !mayBeginLater) throw outOfRange(gap.offset, { start: gap.resumedAt, end: gap.logEnd });
        mayBeginLater &&= records.length === 0;
        yield records.filter(({ arrivalMs }) => arrivalMs >= notBeforeMs);
      }
    }
  }

  /** An outage is waited out, but a stream that was deleted ends the link. */
  async #onReadFailure({ stream, partition }: StreamPartition, error: unknown, failures: number): Promise<void> {
    if (failures === FAILURES_WORTH_A_WARNING) this.log.warn(`Cannot read ${stream}/${partition}. ${errorText(error)}`);
    await this.streams.get(stream).catch((fault) => {
      if (fault instanceof TidegateError) throw fault;
    });
  }

  async #sendWithMetrics(sender: SendingLink, records: readonly LogRecord[], lastEvent: LastEvent): Promise<void> {
    for (let at = 0; at < records.length; at += EVENTS_PER_LOOKUP) {
      await sender.room();
      const last = await retry(() => lastEvent.observe(lastOf(records)), { signal: sender.signal });
      await sender.send(records.slice(at, at + EVENTS_PER_LOOKUP), (record) => toEventMessage(record, last));
    }
  }
}
