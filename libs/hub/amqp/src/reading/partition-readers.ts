import { Injectable } from '@nestjs/common';
import { DAY_MS, errorText, retry, TidegateError } from '#core/base';
import type { LogRecord } from '#core/events';
import { EventLog } from '#platform/kafka';
import { Logger } from '#platform/service';
import { Streams, type StreamEntity } from '#streams/streams';
import { findStream, partitionOf, permissionToRead, type Permit } from '../access/stream-access.js';
import type { AddressOf } from '../addresses.js';
import type { Outlet } from '../wire/sending-link.js';
import { toEventMessage } from './event-message.js';
import { LastEvent } from './last-event.js';
import { PartitionEnds, type Place } from './partition-ends.js';
import { PartitionOwners } from './partition-owners.js';
import { ReaderGroups } from './reader-groups.js';
import { checkTime, outOfRange, parseEpoch, parseStart, type Start } from './start.js';

const RUNTIME_METRICS = 'com.microsoft:enable-receiver-runtime-metric';
/** How many events share one sighting of the partition's last. */
const EVENTS_PER_SIGHTING = 100;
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
  async serve(outlet: Outlet, address: AddressOf<'reader'>, permit: Permit): Promise<void> {
    const stream = await findStream(this.streams, address.stream, permit);
    permit(permissionToRead(stream));
    await this.groups.join(outlet, address.group, stream);
    const place = { stream: stream.name, partition: partitionOf(stream, address.partition) };
    const { filters, properties, capabilities } = outlet.wishes;
    const start = parseStart(filters);
    // Before the seat, so that a reader who cannot start evicts nobody.
    const offset = await this.#firstOffset(stream, place, start);
    await this.owners.seat(outlet, { ...place, group: address.group }, parseEpoch(properties));
    outlet.open('settled');

    const lastEvent = capabilities.includes(RUNTIME_METRICS) ? new LastEvent(this.ends, place) : undefined;
    for await (const records of this.#follow(place, offset, start, outlet.signal)) {
      if (lastEvent) await this.#sendWithMetrics(outlet, records, lastEvent);
      else await outlet.send(records, toEventMessage);
    }
  }

  async #firstOffset({ retentionDays }: StreamEntity, place: Place, start: Start): Promise<number> {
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

  async *#follow(place: Place, offset: number, start: Start, signal: AbortSignal): AsyncGenerator<LogRecord[]> {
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
  async #onReadFailure({ stream, partition }: Place, error: unknown, failures: number): Promise<void> {
    if (failures === FAILURES_WORTH_A_WARNING) this.log.warn(`Cannot read ${stream}/${partition}. ${errorText(error)}`);
    await this.streams.get(stream).catch((fault) => {
      if (fault instanceof TidegateError) throw fault;
    });
  }

  async #sendWithMetrics(outlet: Outlet, records: readonly LogRecord[], lastEvent: LastEvent): Promise<void> {
    for (let at = 0; at < records.length; at += EVENTS_PER_SIGHTING) {
      await outlet.room();
      const last = await retry(() => lastEvent.sight(records.at(-1)!), { signal: outlet.signal });
      await outlet.send(records.slice(at, at + EVENTS_PER_SIGHTING), (record) => toEventMessage(record, last));
    }
  }
}
