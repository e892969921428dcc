import { isUtf8 } from 'node:buffer';
import { Injectable } from '@nestjs/common';
import type { TopicView } from '#core/api';
import { itemAt } from '#core/base';
import { covers } from '#core/device-model';
import { RecordCursor, TELEMETRY } from '#core/events';
import { EventLog, type LogRange } from '#platform/kafka';
import { HEARD_STREAMS } from '../delivery/fanout.js';
import { heardTopicOf } from '../delivery/publication.js';
import { Retained } from '../publishing/retained.js';

/** So many of each stream's latest records are looked at. */
const RECENT_RECORDS = 20_000;
const SHOWN_BYTES = 4096;

/** The topics in use, from the retained messages and the end of the log. Nothing is kept for this. */
@Injectable()
export class LastValues {
  constructor(
    private readonly eventLog: EventLog,
    private readonly retained: Retained,
  ) {}

  /** They are sorted by topic. */
  async list(filter: string, limit: number): Promise<TopicView[]> {
    const views = new Map<string, TopicView>();
    const note = (topic: string, body: Buffer, timeMs: number, retained: boolean) => {
      const time = new Date(timeMs).toISOString();
      if (views.size < limit || views.has(topic))
        views.set(topic, { topic, time, retained, bytes: body.length, ...startOf(body) });
    };
    for await (const page of this.retained.matching([filter])) {
      for (const { topic, payload, storedAtMs } of page) note(topic, payload, storedAtMs, true);
      if (views.size === limit) break;
    }
    for (const range of (await Promise.all(HEARD_STREAMS.map((stream) => this.#recentRanges(stream)))).flat()) {
      for await (const slice of this.eventLog.slicesIn(range)) {
        const lasts = new Map<string, { body: Buffer; arrivalMs: number }>();
        const cursor = new RecordCursor(slice.batches, range);
        for (let record; (record = cursor.next());) {
          const topic = heardTopicOf(record);
          if (topic !== undefined) lasts.set(range.stream === TELEMETRY ? withoutProperties(topic) : topic, record);
        }
        for (const [topic, { body, arrivalMs }] of lasts) {
          const known = views.get(topic);
          if (covers(filter, topic) && !(known && Date.parse(known.time) > arrivalMs))
            note(topic, body, arrivalMs, known?.retained ?? false);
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

function startOf(body: Buffer): Pick<TopicView, 'body' | 'bodyBase64'> {
  const start = body.subarray(0, SHOWN_BYTES);
  return isUtf8(body) ? { body: start.toString() } : { bodyBase64: start.toString('base64') };
}
