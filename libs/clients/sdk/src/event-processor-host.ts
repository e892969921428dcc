import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { errorText, itemAt, sum, TidegateError, type Log } from '#core/base';
import type { LogRecord } from '#core/events';
import { EventLog, type KafkaOptions } from '#platform/kafka';
import {
  EventProcessorHost as LeaseHost,
  OUTSIDE_WORKER_PREFIX,
  ProcessorRunner,
  TaskLostError,
  USUAL_BATCHES,
  type DueTimers,
  type Outcome,
  type Processor,
  type ProcessorEffect,
  type RunnerOptions,
  type Task,
} from '#streams/leases';
import { HubApi, type HubAccess } from './hub-api.js';
import { kafkaAccess } from './kafka-access.js';
import { RemoteStore } from './remote-store.js';

export interface EventProcessorHostOptions<Settings = object> extends HubAccess {
  /** Made with `tidegate group create`. Copies of the program that name it share its partitions. */
  readonly consumerGroup: string;
  /** The group knows its stream. If this is given, it must be that one. */
  readonly stream?: string;
  /** What the processor finds in `context.settings`. */
  readonly settings?: Settings;
  /** Defaults to the console, without `debug`. */
  readonly log?: Log;
  /** A hub on a Kafka of your own needs kafkajs's `brokers`, `ssl` and `sasl`. */
  readonly kafka?: KafkaOptions;
}

const CONSOLE: Log = { debug() {}, info: console.log, warn: console.warn, error: console.error };
/** A checkpoint is a request, which costs more than a worker's own transaction. */
const MOST_EVENTS_A_BATCH = 20_000;

/** Runs a processor in your own program, with the same leases, state and commands as in the hub's workers. */
export class EventProcessorHost<Settings extends object = object> {
  readonly #api: HubApi;
  #started: Promise<{ host: LeaseHost; eventLog: EventLog }> | undefined;

  constructor(private readonly options: EventProcessorHostOptions<Settings>) {
    this.#api = new HubApi(options);
  }

  /** Resolves once the hub has accepted the policy and the group. After that it waits out any outage. */
  async register(processor: Processor<Settings>): Promise<this> {
    if (typeof processor?.processEvents !== 'function')
      throw new TypeError('A processor needs a method processEvents.');
    if (this.#started) throw new Error('A host runs one processor. Make another host, with a group of its own.');
    this.#started = this.#start(processor);
    await this.#started.catch((error: unknown) => {
      this.#started = undefined;
      this.#api.close();
      // Node prints an error's message alone.
      throw error instanceof TidegateError ? new TidegateError(error.code, errorText(error)) : error;
    });
    return this;
  }

  /** Gives the batches in hand a second to finish, and frees the partitions for the other copies. */
  async close(): Promise<void> {
    const started = await this.#started?.catch(() => undefined);
    this.#started = undefined;
    await started?.host.close();
    started?.eventLog.close();
    this.#api.close();
  }

  async #start(processor: Processor) {
    const { consumerGroup, settings = {}, log = CONSOLE, kafka } = this.options;
    await this.#checkGroup();
    const store = new RemoteStore(this.#api, consumerGroup);
    const id = `${OUTSIDE_WORKER_PREFIX}${hostname()
      .replace(/[^\w.-]/g, '')
      .slice(0, 64)}-${process.pid}-${randomBytes(4).toString('hex')}`;
    const worker = { id, kind: consumerGroup };
    // It fails as every other call would, and leaves no trace.
    await store.leave(worker);
    const { limits } = await this.#api.call('GET /api/hub');
    const eventLog = new EventLog(kafka ?? (await kafkaAccess(this.#api)), log);
    const handler = new BoundedRunner(
      processor,
      { ...limits, settings, log, readTwins: store.readTwins },
      limits.maxHttpBodyBytes,
    );
    const host = new LeaseHost({
      worker,
      store,
      source: eventLog,
      confirm: store.confirm,
      handler,
      log,
      batches: { ...USUAL_BATCHES, most: MOST_EVENTS_A_BATCH },
    });
    host.start();
    return { host, eventLog };
  }

  async #checkGroup(): Promise<void> {
    const { consumerGroup, stream } = this.options;
    if (!consumerGroup)
      throw new TidegateError(
        'setting.invalid',
        'The option consumerGroup is missing.',
        'Make one with `tidegate group create`.',
      );
    const group = await this.#api
      .call('GET /api/consumer-groups/:name', { name: consumerGroup })
      .catch((error: TidegateError) => {
        throw error.kind === 'not_found'
          ? new TidegateError(error.code, error.message, `Run \`tidegate group create ${consumerGroup}\`.`)
          : error;
      });
    if (
      stream !== undefined &&
      (await this.#api.call('GET /api/streams/:name', { name: stream })).name !== group.stream
    )
      throw new TidegateError(
        'group.conflict',
        `The group "${consumerGroup}" reads "${group.stream}", not "${stream}".`,
      );
  }
}

/** Fails a batch whose checkpoint the hub would refuse for its size, so that it is tried again in halves. */
class BoundedRunner extends ProcessorRunner {
  constructor(
    processor: Processor,
    options: RunnerOptions,
    private readonly maxBytes: number,
  ) {
    super(processor, options);
  }

  override async process(task: Task, records: readonly LogRecord[]): Promise<Outcome<ProcessorEffect>> {
    return this.#bounded(await super.process(task, records), records);
  }

  override async fireTimers(task: Task, due: DueTimers): Promise<Outcome<ProcessorEffect>> {
    return this.#bounded(await super.fireTimers(task, due), []);
  }

  #bounded(outcome: Outcome<ProcessorEffect>, records: readonly LogRecord[]): Outcome<ProcessorEffect> {
    const { state, effects, deadLetters } = outcome;
    const parts = [
      ...state.map(([key, value]) => key.length + (value?.length ?? 0)),
      ...effects.map((effect) =>
        effect.kind === 'patch'
          ? Buffer.byteLength(effect.clientId + effect.patch) + 100
          : effect.body.length +
            JSON.stringify(effect.kind === 'publish' ? effect.topic : (effect.properties ?? {})).length +
            300,
      ),
      ...deadLetters.map(({ cause, reason }) => {
        const { body, headers } = itemAt(records, cause);
        return body.length + headers.length + reason.length + 300;
      }),
    ];
    // Base64 and JSON add less than as much again.
    if (2 * sum(parts) <= this.maxBytes) return outcome;
    throw new TaskLostError(
      `The state, commands and events of one batch are over the limit of ${this.maxBytes / 2} bytes.`,
    );
  }
}
