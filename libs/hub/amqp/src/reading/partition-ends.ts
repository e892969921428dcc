import { Injectable } from '@nestjs/common';
import { itemAt } from '#core/base';
import type { LogPosition, LogRecord } from '#core/events';
import { EventLog } from '#platform/kafka';

export type StreamPartition = Omit<LogPosition, 'offset'>;
export type EventPosition = Pick<LogRecord, 'offset' | 'arrivalMs'>;

/** The offsets of a partition's first event, and of its next. */
export interface Bounds {
  readonly start: number;
  readonly end: number;
}

/** Asks Kafka where a partition begins and ends. */
@Injectable()
export class PartitionEnds {
  constructor(private readonly eventLog: EventLog) {}

  async bounds(place: StreamPartition): Promise<Bounds> {
    return { start: await this.offsetAt(place, 'earliest'), end: await this.offsetAt(place, 'latest') };
  }

  async offsetAt({ stream, partition }: StreamPartition, point: 'earliest' | 'latest' | Date): Promise<number> {
    return itemAt(await this.eventLog.offsetsAt(stream, point), partition);
  }

  /** Its time is 0 if retention has just taken it. */
  async eventAt(place: StreamPartition, offset: number): Promise<EventPosition> {
    const reader = this.eventLog.reader([{ ...place, offset }]);
    const [slice] = await reader.read().finally(() => reader.close());
    return { offset, arrivalMs: slice?.records[0]?.arrivalMs ?? 0 };
  }
}
