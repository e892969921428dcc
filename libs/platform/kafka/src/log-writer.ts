import { setImmediate as nextTurn } from 'node:timers/promises';
import { backoffMs, errorText, groupBy, itemAt, pause, TidegateError, type Log } from '#core/base';
import type { NewRecord } from '#core/events';
import type { KafkaLink } from './kafka-link.js';
import { brokerError, type Session } from './kafkajs-internals.js';
import { PartitionQueue } from './partition-queue.js';
import { ERROR, produce, type Produced } from './protocol.js';
import { topicOf } from './topics.js';

/** A broker routinely refuses the first request for a producer id, or one during a change of leader. */
const FAILURES_WORTH_A_WARNING = 3;

/** Appends to one stream. Whatever gathers while a request is in flight makes up the next one. */
export class LogWriter {
  readonly #queues: PartitionQueue[] = [];
  readonly #closed = new AbortController();
  #sending: Promise<void> | undefined;
  #failures = 0;

  constructor(
    private readonly link: KafkaLink,
    private readonly stream: string,
    private readonly log: Log,
    private readonly giveUpAfterMs: number,
  ) {}

  /**
   * Resolves once Kafka has the record; a rejection means that it may or may not have it.
   * Records that share a batch share the promise, so a caller can wait once for many.
   */
  append(partition: number, record: NewRecord): Promise<void> {
    const stored = (this.#queues[partition] ??= new PartitionQueue(partition)).add(record);
    this.#sending ??= this.#sendAll();
    return stored;
  }

  /** Resolves when every record so far is stored or given up. */
  async flush(): Promise<void> {
    await this.#sending;
  }

  close(): void {
    this.#closed.abort();
    this.link.close();
  }

  async #sendAll(): Promise<void> {
    for (let isBusy = false; ; isBusy = this.#queues.some((queue) => queue.bytes > 0)) {
      // Sockets that are readable in this turn of the event loop get into the same request.
      if (!isBusy) await nextTurn();
      const waiting = this.#queues.filter((queue) => queue.bytes > 0);
      if (waiting.length === 0) break;
      try {
        await this.#sendOldest(waiting);
        if (this.#failures >= FAILURES_WORTH_A_WARNING) this.log.info(`Writing to ${this.stream} again.`);
        this.#failures = 0;
      } catch (error) {
        await this.#backOff(error, waiting);
      }
    }
    this.#sending = undefined;
  }

  async #sendOldest(queues: readonly PartitionQueue[]): Promise<void> {
    const batches: { partition: number; bytes: Buffer }[] = [];
    for (const queue of queues) {
      batches.push({ partition: queue.partition, bytes: await queue.oldest(() => this.link.use(newProducerId)) });
    }
    // One leader's failure must not void the acknowledgements of the others.
    const results: Produced[] = [];
    const sending = this.link.use(async (session) => {
      const topic = topicOf(this.stream);
      const leaders = await session.leaders(topic);
      const byLeader = [...groupBy(batches, ({ partition }) => leaders[partition])];
      const sends = byLeader.map(async ([node, led]) =>
        results.push(...(await session.send(node, produce(topic, led)))),
      );
      await Promise.allSettled(sends);
      await Promise.all(sends);
    });
    await Promise.allSettled([sending]);
    const [passing] = results.filter(({ partition, errorCode }) => !settle(itemAt(this.#queues, partition), errorCode));
    await sending;
    if (passing) {
      this.link.refresh();
      throw brokerError(passing.errorCode);
    }
  }

  async #backOff(error: unknown, queues: readonly PartitionQueue[]): Promise<void> {
    const { signal } = this.#closed;
    if (++this.#failures === FAILURES_WORTH_A_WARNING && !signal.aborted)
      this.log.warn(`Cannot write to ${this.stream}. ${errorText(error)}`);
    for (const queue of queues) {
      if (signal.aborted || performance.now() - (queue.waitingSinceMs ?? Infinity) > this.giveUpAfterMs) {
        queue.failAll(new TidegateError('kafka.unavailable', errorText(error)));
      }
    }
    await pause(backoffMs(this.#failures, 1000), signal);
  }
}

async function newProducerId(session: Session): Promise<number> {
  const broker = await session.anyBroker();
  const { producerId } = await broker.initProducerId({ transactionalId: null, transactionTimeout: 60_000 });
  return Number(producerId);
}

/** Returns false for a fault that may pass, after which the same bytes are sent again. */
function settle(queue: PartitionQueue, errorCode: number): boolean {
  switch (errorCode) {
    case ERROR.none:
    case ERROR.duplicateSequence:
      queue.acknowledge();
      return true;
    case ERROR.outOfOrderSequence:
    case ERROR.invalidProducerEpoch:
    case ERROR.unknownProducerId:
      queue.restartSequence();
      return false;
    case ERROR.messageTooLarge:
    case ERROR.batchTooLarge:
    case ERROR.invalidRecord:
      queue.failAll(new TidegateError('kafka.invalid', `Kafka refused the events: ${brokerError(errorCode).message}.`));
      return true;
    default:
      return false;
  }
}
