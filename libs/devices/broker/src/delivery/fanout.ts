import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { batched, getOrAdd, itemAt, retry } from '#core/base';
import { TopicTree } from '#core/device-model';
import { MQTT_MESSAGES, RecordCursor, TELEMETRY, type Slice } from '#core/events';
import { EventLog } from '#platform/kafka';
import { heardTopicOf, publicationOf, type Publication, type Subscription } from './publication.js';

/** Their partitions, in this order, are the slots of stored positions. */
export const HEARD_STREAMS = [MQTT_MESSAGES, TELEMETRY];

const KB = 1024;
const QUEUED_BYTES = { ofAll: 128 * KB * KB, most: 8 * KB * KB, least: 32 * KB };
const CATCH_UP_BYTES = 512 * KB;
const CATCH_UPS_AT_ONCE = 4;
const MATCHES_REMEMBERED = 200_000;

export interface Listener {
  mayHear(topic: string): boolean;
  /** The log's end has brought it. */
  hear(publication: Publication, subscriptions: readonly Subscription[]): void;
  /** It has heard all of one fetch. */
  onHeard(): void;
}

export interface Entry {
  readonly listener: Listener;
  readonly subscription: Subscription;
}

type Matches = ReadonlyMap<Listener, readonly Subscription[]>;

/** Follows the log's end once for all of a gateway's subscribers, for as long as it has any. */
@Injectable()
export class Fanout {
  /** This is how far it has read each slot. */
  offsets: number[] = [];
  #slots: { stream: string; partition: number }[] = [];
  readonly #listeners = new Set<Listener>();
  readonly #tree = new TopicTree<Entry>();
  #known = { byTopic: new Map<string, Matches>(), size: 0 };
  #following: AbortController | undefined;
  readonly #catchUps = pLimit(CATCH_UPS_AT_ONCE);

  constructor(private readonly eventLog: EventLog) {}

  /** A listener that has more than this waiting for its client takes no more, and reads it from the log later. */
  get allowanceBytes(): number {
    const { ofAll, most, least } = QUEUED_BYTES;
    return Math.max(least, Math.min(most, ofAll / this.#listeners.size));
  }

  /** Gives the end of each slot, as Kafka states it after this call. */
  ends(): Promise<readonly number[]> {
    return this.#ends(Symbol());
  }

  readonly #ends = batched(
    (call: symbol) => call,
    async (calls) => {
      const ends = await Promise.all(HEARD_STREAMS.map((stream) => this.eventLog.offsetsAt(stream, 'latest')));
      this.#slots = HEARD_STREAMS.flatMap((stream, index) =>
        itemAt(ends, index).map((_, partition) => ({ stream, partition })),
      );
      const all = ends.flat();
      return calls.map(() => all);
    },
  );

  join(listener: Listener, ends: readonly number[]): void {
    this.#listeners.add(listener);
    if (this.#following) return;
    this.offsets = [...ends];
    const { signal } = (this.#following = new AbortController());
    this.#follow(signal).catch((error: unknown) => {
      // A gateway that restarts is better than one whose subscribers hear nothing.
      if (!signal.aborted) throw error;
    });
  }

  leave(listener: Listener): void {
    this.#listeners.delete(listener);
    if (this.#listeners.size > 0) return;
    this.#following?.abort();
    this.#following = undefined;
  }

  add(entry: Entry): void {
    this.#tree.add(entry.subscription.filter, entry);
    this.#forgetMatches();
  }

  remove(entry: Entry): void {
    this.#tree.remove(entry.subscription.filter, entry);
    this.#forgetMatches();
  }

  /** Fetches once for a listener that is behind. `use` runs in the same turn, which bounds the memory of all such reads. */
  async readBehind(slot: number, offset: number, signal: AbortSignal, use: (slice: Slice) => void): Promise<void> {
    const from = { ...itemAt(this.#slots, slot), offset };
    const bytes = Math.ceil(Math.min(CATCH_UP_BYTES, this.allowanceBytes));
    const read = async () => {
      const slice = await this.eventLog.sliceAt(from, bytes);
      if (!signal.aborted) use(slice);
      slice.release?.();
    };
    await retry(() => this.#catchUps(read), { signal });
  }

  /** Visits the records from `offset` on that somebody has subscribed to, or that `only` has. */
  forEachMatch(
    slice: Slice,
    { slot, offset, only }: { slot: number; offset: number; only?: Listener },
    visit: (publication: Publication, matches: Matches) => void,
  ): void {
    const cursor = new RecordCursor(slice.batches, { stream: slice.stream, partition: slice.partition, offset });
    while (cursor.advance()) {
      const topic = heardTopicOf(cursor.current);
      if (topic === undefined) continue;
      const matches = this.#known.byTopic.get(topic) ?? this.#match(topic);
      if (only ? matches.has(only) : matches.size > 0) visit(publicationOf(cursor.current, topic, slot), matches);
    }
  }

  async #follow(signal: AbortSignal): Promise<void> {
    const reader = this.eventLog.reader(this.#slots.map((at, slot) => ({ ...at, offset: itemAt(this.offsets, slot) })));
    signal.addEventListener('abort', () => reader.close());
    while (!signal.aborted) {
      const slices = await retry(() => reader.read(), { signal });
      if (!signal.aborted) this.#spread(slices);
    }
  }

  #spread(slices: readonly Slice[]): void {
    const touched = new Set<Matches>();
    for (const slice of slices) {
      const slot = this.#slots.findIndex(({ stream }) => stream === slice.stream) + slice.partition;
      this.forEachMatch(slice, { slot, offset: itemAt(this.offsets, slot) }, (publication, matches) => {
        touched.add(matches);
        for (const [listener, subscriptions] of matches) listener.hear(publication, subscriptions);
      });
      this.offsets[slot] = slice.nextOffset;
      slice.release?.();
    }
    const listeners = new Set<Listener>();
    for (const matches of touched) for (const listener of matches.keys()) listeners.add(listener);
    for (const listener of listeners) listener.onHeard();
  }

  #match(topic: string): Matches {
    const matches = new Map<Listener, Subscription[]>();
    for (const { listener, subscription } of this.#tree.match(topic))
      if (listener.mayHear(topic)) getOrAdd(matches, listener, () => []).push(subscription);
    if (this.#known.size > MATCHES_REMEMBERED) this.#forgetMatches();
    this.#known.byTopic.set(topic, matches);
    // A topic with a message's properties at its end is long, and never comes again.
    this.#known.size += matches.size + 4 + (topic.length >> 4);
    return matches;
  }

  #forgetMatches(): void {
    if (this.#known.size > 0) this.#known = { byTopic: new Map(), size: 0 };
  }
}
