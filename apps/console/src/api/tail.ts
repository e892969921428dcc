import { useDocumentVisibility } from '@mantine/hooks';
import { useEffect, useState } from 'react';
import type { EventView } from '#core/events';
import { hub, isFinal } from './client';
import { parseJson } from './json';
import { noticeRefusal } from './queries';
import { serverEventsOf } from './server-events';

export const EVENTS_A_SECOND = 20;
const PAINT_MS = 250;
const RETRY_MS = 2000;
const SAMPLING_NOTED_MS = 5000;
/** This bounds the text that is kept, since one event may have 256 KB. */
const MAX_LENGTH = 4_000_000;

export interface Tail {
  /** The newest come first. There are none until it is connected. */
  readonly events?: readonly EventView[];
  readonly isSampling?: boolean;
  readonly error?: Error;
}

interface Wanted {
  readonly stream: string;
  readonly deviceId?: string;
  readonly contains?: string;
  /** It starts so far back, or else with the latest few. */
  readonly seconds?: number;
  readonly kept: number;
}

async function follow(
  { stream, seconds, kept, deviceId, contains }: Wanted,
  show: (tail: Tail) => void,
  signal: AbortSignal,
) {
  const start = seconds
    ? { from: new Date(Date.now() - seconds * 1000).toISOString() }
    : { last: contains ? 1000 : 25 };
  const response = await hub.request('GET /api/streams/:name/events', {
    name: stream,
    query: { ...start, deviceId, contains: contains || undefined, perSecond: EVENTS_A_SECOND },
    headers: { accept: 'text/event-stream' },
    signal,
  });

  let held: { event: EventView; length: number }[] = [];
  let skippedAtMs = -Infinity;
  let isChanged = true;
  let wasSampling = false;
  const painter = setInterval(() => {
    const isSampling = performance.now() - skippedAtMs < SAMPLING_NOTED_MS;
    if (!isChanged && isSampling === wasSampling) return;
    let length = 0;
    held = held
      .sort(({ event: a }, { event: b }) => b.enqueuedTime.localeCompare(a.enqueuedTime) || b.offset - a.offset)
      .filter((item, index) => index < kept && (length += item.length) < MAX_LENGTH);
    isChanged = false;
    wasSampling = isSampling;
    show({ events: held.map(({ event }) => event), isSampling });
  }, PAINT_MS);
  try {
    for await (const { event, data } of serverEventsOf(response)) {
      if (event === 'skipped') skippedAtMs = performance.now();
      else isChanged = held.push({ event: parseJson(data) as EventView, length: data.length }) > 0;
    }
  } finally {
    clearInterval(painter);
  }
}

/** Follows a stream's latest events. A hidden tab disconnects, since a browser has only six connections to a hub. */
export function useTail({ stream, deviceId, contains, seconds, kept }: Wanted, isPaused = false): Tail {
  const [tail, setTail] = useState<Tail>({});
  const isOn = useDocumentVisibility() === 'visible' && !isPaused;
  useEffect(() => {
    if (!isOn) return;
    const closed = new AbortController();
    const run = async () => {
      while (!closed.signal.aborted) {
        const error = await follow({ stream, deviceId, contains, seconds, kept }, setTail, closed.signal).catch(
          (error: Error) => error,
        );
        if (closed.signal.aborted) return;
        if (error) setTail((last) => ({ ...last, error }));
        if (error && isFinal(error)) return noticeRefusal(error);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    };
    void run();
    return () => closed.abort();
  }, [stream, deviceId, contains, seconds, kept, isOn]);
  return tail;
}
