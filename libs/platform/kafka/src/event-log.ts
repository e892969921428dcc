import { readFileSync } from 'node:fs';
import { errorText, getOrAdd, retry, TidegateError, type Log } from '#core/base';
import type { LogPosition, LogRecord, RecordReader, Slice } from '#core/events';
import { required, type Settings } from '#platform/settings';
import { causeOfHangUp } from './hang-ups.js';
import { DEADLINE_MS, KafkaLink } from './kafka-link.js';
import { listedBrokers, type KafkaOptions, type Session } from './kafkajs-internals.js';
import { fetchHeld, slicesIn, type LogRange } from './log-range.js';
import { LogReader } from './log-reader.js';
import { LogWriter } from './log-writer.js';
import { admitReaders, reloadCertificate } from './outside-readers.js';
import { TOO_FEW_BROKERS } from './refusals.js';
import {
  changeRetention,
  createTopic,
  deleteTopic,
  obstacleTo,
  offsetsAt,
  stampedEnds,
  type StartPoint,
  type StreamShape,
} from './topics.js';

/** A new cluster's brokers join one after another, and until then it looks like one that has too few. */
const BROKERS_JOIN_MS = 20_000;

const throwUnless = (code: TidegateError['code']) => (error: unknown) => {
  if ((error as TidegateError).code !== code) throw error;
};

export function kafkaOptions(settings: Settings): KafkaOptions {
  const { kafkaUsername: username, kafkaPassword: password, kafkaSaslMechanism: mechanism, kafkaCaFile } = settings;
  return {
    brokers: required(settings, 'kafkaBrokers'),
    ssl: kafkaCaFile ? { ca: readAuthority(kafkaCaFile) } : settings.kafkaTls,
    sasl: username ? ({ mechanism, username, password } as KafkaOptions['sasl']) : undefined,
  };
}

function readAuthority(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new TidegateError('setting.invalid', `TIDEGATE_KAFKA_CA_FILE: ${errorText(error)}.`);
  }
}

/** The streams, as Kafka holds them. */
export class EventLog {
  readonly #timeouts = { count: 0 };
  readonly #lookups: KafkaLink;
  readonly #ranges: KafkaLink;
  readonly #writers = new Map<string, LogWriter>();

  constructor(
    private readonly options: KafkaOptions,
    private readonly log: Log,
  ) {
    this.#lookups = this.#newLink();
    this.#ranges = this.#newLink();
  }

  /** Does nothing if the stream exists. Returns the number of partitions, once each has a leader. */
  createStream(shape: StreamShape, onCreated?: () => void): Promise<number> {
    return this.#apart(async (link) => {
      const listed = (await listedBrokers(this.options)).length;
      const isNew = await retry(() => link.use((session) => createTopic(session, shape, listed)), {
        signal: AbortSignal.timeout(BROKERS_JOIN_MS),
        onFailure: throwUnless(TOO_FEW_BROKERS),
      });
      if (isNew) onCreated?.();
      const inspect = async (session: Session) =>
        [await obstacleTo(session, shape.name), await offsetsAt(session, shape.name, 'latest')] as const;
      const [obstacle, ends] = await retry(() => link.use(inspect), {
        signal: AbortSignal.timeout(DEADLINE_MS),
        onFailure: throwUnless('kafka.unavailable'),
      });
      if (obstacle) throw obstacle;
      return ends.length;
    });
  }

  changeRetention(shape: StreamShape): Promise<void> {
    return this.#apart((link) => link.use((session) => changeRetention(session, shape)));
  }

  async deleteStream(stream: string): Promise<void> {
    await this.#apart((link) => link.use((session) => deleteTopic(session, stream)));
  }

  admitReaders(): Promise<void> {
    return this.#apart((link) => link.use(admitReaders));
  }

  reloadCertificate(): Promise<void> {
    return this.#apart((link) => link.use(reloadCertificate));
  }

  offsetsAt(stream: string, point: StartPoint): Promise<number[]> {
    return this.#lookUp((session) => offsetsAt(session, stream, point));
  }

  /** The end of each partition, counting the events that have their arrival time and cannot be read yet. */
  stampedEnds(stream: string): Promise<number[]> {
    return this.#lookUp((session) => stampedEnds(session, stream));
  }

  writer(stream: string, { giveUpAfterMs = DEADLINE_MS } = {}): LogWriter {
    return new LogWriter(this.#newLink(), stream, this.log, giveUpAfterMs);
  }

  /** There is one for each stream, which closes with the log. */
  sharedWriter(stream: string): LogWriter {
    return getOrAdd(this.#writers, stream, () => this.writer(stream));
  }

  reader(from: readonly LogPosition[]): RecordReader {
    return new LogReader(this.#newLink, from);
  }

  /** A range whose end lies between two batches, as those of `offsetsAt` do. Each slice has about `bytes`. */
  slicesIn(range: LogRange, bytes?: number): AsyncGenerator<Slice> {
    return slicesIn(this.#ranges, range, bytes);
  }

  /** What follows an offset that the log has passed, as far as the log goes by now. */
  async sliceAt(from: LogPosition, bytes: number): Promise<Slice> {
    return (await fetchHeld(this.#ranges, from, bytes)).slice;
  }

  /** Those that retention has removed are left out. */
  async *recordsIn(range: LogRange): AsyncGenerator<LogRecord> {
    for await (const { records } of this.slicesIn(range)) yield* records.filter(({ offset }) => offset < range.end);
  }

  async ping(): Promise<void> {
    try {
      await this.#lookups.use((session) => session.brokers());
    } catch (error) {
      throw (await causeOfHangUp(error, this.options)) ?? error;
    }
  }

  close(): void {
    this.#lookups.close();
    this.#ranges.close();
    for (const writer of this.#writers.values()) writer.close();
  }

  readonly #newLink = (): KafkaLink => new KafkaLink(this.options, this.#timeouts);

  /** The first failure may only mean that the broker has closed an idle connection. */
  #lookUp<Result>(action: (session: Session) => Promise<Result>): Promise<Result> {
    return this.#lookups.use(action).catch(() => this.#lookups.use(action));
  }

  /** Gives a link of their own to calls whose failure must not end the look-ups in flight beside them. */
  #apart<Result>(action: (link: KafkaLink) => Promise<Result>): Promise<Result> {
    const link = this.#newLink();
    return action(link).finally(() => link.close());
  }
}
