import { isUtf8 } from 'node:buffer';
import { Injectable } from '@nestjs/common';
import type { TopicView } from '#core/api';
import { itemAt } from '#core/base';
import { covers } from '#core/device-model';
import { RecordCursor, TELEMETRY, type LogRecord } from '#core/events';
import { EventLog, type LogRange } from '#platform/kafka';
import { HEARD_STREAMS } from '../delivery/fanout.js';
import { gatewayOf, heardTopicOf } from '../delivery/publication.js';
import { Retained } from '../publishing/retained.js';

/** So many of each stream's latest records are looked at. */
const RECENT_RECORDS = 20_000;
const SHOWN_BYTES = 4096;

export interface LastMessage extends Pick<TopicView, 'topic' | 'retained' | 'sender' | 'bytes'> {
  readonly timeMs: number;
  /** Of one that has more bytes than were asked for, this is the start. */
  readonly body: Buffer;
}

/** The topics in use, from the retained messages and the end of the log. Nothing is kept for this. */
@Injectable()
export class LastValues {
  constructor(
    private readonly eventLog: EventLog,
    private readonly retained: Retained,
  ) {}

  async list(filter: string, limit: number): Promise<TopicView[]> {
    return (await this.messages(filter, limit)).map(({ timeMs, body, ...view }) => ({
      ...view,
      time: new Date(timeMs).toISOString(),
      ...shown(body, body.length < view.bytes),
    }));
  }

  /** They are sorted by topic. */
  async messages(filter: string, limit: number, bodyBytes = SHOWN_BYTES): Promise<LastMessage[]> {
    const views = new Map<string, LastMessage>();
    const note = (topic: string, whole: Buffer, timeMs: number, retained: boolean, sender?: string) => {
      if (views.size === limit && !views.has(topic)) return;
      const body = Buffer.from(whole.subarray(0, bodyBytes));
      views.set(topic, { topic, timeMs, retained, sender, bytes: whole.length, body });
    };
    for await (const page of this.retained.matching([filter])) {
      for (const { topic, payload, storedAtMs } of page) note(topic, payload, storedAtMs, true);
      if (views.size === limit) break;
    }
    for (const range of (await Promise.all(HEARD_STREAMS.map((stream) => this.#recentRanges(stream)))).flat()) {
      for await (const slice of this.eventLog.slicesIn(range)) {
        const lasts = new Map<string, LogRecord>();
        const cursor = new RecordCursor(slice.batches, range);
        for (let record; (record = cursor.next());) {
          const topic = heardTopicOf(record);
          if (topic !== undefined) lasts.set(range.stream === TELEMETRY ? withoutProperties(topic) : topic, record);
        }
        for (const [topic, record] of lasts) {
          const retained = views.get(topic)?.retained ?? false;
          // Postgres's clock, which has stamped a retained message, may be a little ahead of Kafka's.
          const isNewer = record.arrivalMs + (retained ? 1000 : 0) >= (views.get(topic)?.timeMs ?? 0);
          if (covers(filter, topic) && isNewer) note(topic, record.body, record.arrivalMs, retained, gatewayOf(record));
        }
      }
    }
    return [...views.values()].sort((a, b) => (a.topic < b.topic ? -1 : 1));
  }

  async #recentRanges(stream: string): Promise<LogRange[]> {
    const starts = await this.eventLog.offsetsAt(stream, 'earliest');
    const ends = await this.eventLog.offsetsAt(stream, 'latest');
    const each = Math.ceil(RECENT_RECORDS / ends.length);
    return ends.map((end, partition) => ({
      stream,
      partition,
      offset: Math.max(itemAt(starts, partition), end - each),
      end,
    }));
  }
}

const withoutProperties = (topic: string) => topic.replace(/(\/messages\/events)\b.*/s, '$1/');

/** The cut may have gone through a character. */
function shown(body: Buffer, isCut: boolean): Pick<TopicView, 'body' | 'bodyBase64'> {
  const isText = (isCut ? [0, 1, 2, 3] : [0]).some((less) => isUtf8(body.subarray(0, body.length - less)));
  return isText ? { body: body.toString() } : { bodyBase64: body.toString('base64') };
}
