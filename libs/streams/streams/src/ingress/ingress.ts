import type { OnApplicationShutdown } from '@nestjs/common';
import { getOrAdd, TidegateError } from '#core/base';
import type { EventLog } from '#platform/kafka';
import { Channel, type Message, type Sender, type Target } from './channel.js';
import { CountingWriter } from './counting-writer.js';
import { outcomeOf, type Outcome, type Tally } from './tally.js';

export interface IngressLimits {
  readonly maxMessageBytes: number;
  /** With more than this waiting for Kafka, the queue is full. */
  readonly queueBytes: number;
  /** How long messages wait for a Kafka that is away. */
  readonly giveUpAfterMs: number;
}

export interface IngressRequest {
  /** Says how many events it has, once it is read. One that fails before that counts as one event. */
  holds(events: number): void;
  /** Says that an earlier try has stored them. */
  isRepeat(): void;
  /** Resolves once Kafka has them all. Those with no key stay together, and so in order. */
  send(sender: Sender, target: Target, messages: readonly Message[]): Promise<unknown>;
}

/**
 * Takes one protocol's messages into streams, and applies limits, identity headers, partitions and counting.
 * While its queue is full, requests are refused, and connections wait for what they have sent before they send more.
 */
export class Ingress implements OnApplicationShutdown {
  readonly #writers = new Map<string, CountingWriter>();
  #channels = 0;

  constructor(
    private readonly eventLog: Pick<EventLog, 'writer'>,
    private readonly tally: Tally,
    private readonly limits: IngressLimits,
  ) {}

  get isFull(): boolean {
    return this.tally.pendingBytes > this.limits.queueBytes;
  }

  /** Each connection may add a little to a full queue, so senders that keep reconnecting could grow it without end. */
  get takesConnections(): boolean {
    return this.tally.pendingBytes <= 2 * this.limits.queueBytes;
  }

  open(sender: Sender, target: Target): Channel {
    const newWriter = () => new CountingWriter(this.eventLog.writer(target.name, this.limits), this.tally);
    const writer = getOrAdd(this.#writers, target.name, newWriter);
    return new Channel(sender, target, this.#channels++, writer, this.limits.maxMessageBytes);
  }

  /** Counts a message that never got as far as the queue. */
  countRefusal(error: unknown): void {
    this.tally.ended[outcomeOf(error)]++;
  }

  /** Serves one request. A full queue refuses it unread, so that the refusal is quick. */
  async take<Answer>(serve: (request: IngressRequest) => Promise<Answer>): Promise<Answer> {
    let held = 1;
    let sent = 0;
    let outcome: Outcome = 'stored';
    try {
      if (this.isFull) {
        const message = 'The queue for Kafka is full, and nothing of this request was stored.';
        throw new TidegateError('queue.full', message, 'Send it again shortly.');
      }
      return await serve({
        holds: (events) => (held = events),
        isRepeat: () => (outcome = 'repeated'),
        send: async (sender, target, messages) => {
          const stored = this.open(sender, target).sendAll(messages);
          sent += messages.length;
          // Awaiting it would keep the messages alive for the garbage collector to copy.
          return stored;
        },
      });
    } catch (error) {
      outcome = outcomeOf(error);
      throw error;
    } finally {
      // The writer counts those that were sent. The others were refused, or are stored as dead letters.
      this.tally.ended[outcome] += held - sent;
    }
  }

  /** Resolves when every message so far is stored or given up. */
  async flush(): Promise<void> {
    await Promise.all([...this.#writers.values()].map(({ log }) => log.flush()));
  }

  onApplicationShutdown(): void {
    for (const { log } of this.#writers.values()) log.close();
  }
}
