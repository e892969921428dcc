import { pause, Wakeup } from '#core/base';
import { deviceHeaders } from '#core/events';

export function deviceRecord(deviceId, body, more = {}) {
  const headers = deviceHeaders({ deviceId, generationId: '1' }, { system: {}, application: [] });
  const bytes = Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
  return {
    stream: 's',
    partition: 0,
    offset: 0,
    arrivalMs: Date.now(),
    key: Buffer.from(deviceId),
    headers,
    body: bytes,
    ...more,
  };
}

/** The stream "s", for simulations. */
export class MemoryLog {
  partitions = [];
  /** Retention has removed what lies before this. */
  start = 0;
  /** So many records come in one fetch, which then takes a millisecond. */
  mostAFetch = Infinity;
  #readers = new Set();

  get readers() {
    return this.#readers.size;
  }

  append(partition, record) {
    const records = (this.partitions[partition] ??= []);
    records.push({ ...record, partition, offset: records.length });
    for (const news of this.#readers) news.notify();
  }

  confirm() {
    const ends = Array.from({ length: 8 }, (_, partition) => this.partitions[partition]?.length ?? 0);
    return { ends, completeMs: Date.now() - 500 };
  }

  reader(from) {
    const [news, closed] = [new Wakeup(), new AbortController()];
    const cursors = from.map(({ stream, partition, offset }) => ({ stream, partition, offset }));
    this.#readers.add(news);
    const next = (cursor) => {
      const all = this.partitions[cursor.partition] ?? [];
      const gap = cursor.offset < this.start ? { ...cursor, resumedAt: this.start, logEnd: all.length } : undefined;
      const records = gap ? [] : all.slice(cursor.offset, cursor.offset + this.mostAFetch);
      cursor.offset = gap ? this.start : cursor.offset + records.length;
      return gap || records.length > 0
        ? [
            {
              ...cursor,
              records,
              batches: [],
              gap,
              nextOffset: cursor.offset,
              bytes: records.length,
              isBehind: cursor.offset < all.length,
            },
          ]
        : [];
    };
    return {
      read: async () => {
        if (this.mostAFetch < Infinity) await pause(1);
        const slices = cursors.flatMap(next);
        if (slices.length === 0) await news.wait(Infinity, closed.signal);
        return slices;
      },
      close: () => {
        this.#readers.delete(news);
        closed.abort();
      },
    };
  }
}
