import { Inject, Injectable } from '@nestjs/common';
import { errorText, must } from '#core/base';
import { copyOf, ownHeaders, type LogRecord } from '#core/events';
import { readTwins } from '#devices/registry';
import { Database } from '#platform/postgres';
import { Settings } from '#platform/settings';
import {
  EffectList,
  NO_OUTCOME,
  RetryableError,
  type Outcome,
  type StoredState,
  type Task,
  type TaskHandler,
} from '#streams/leases';
import { conditionOf, type Condition } from './condition.js';
import { Message } from './message.js';
import { COUNTS_KEY, countsOf, storedCounts, type Counts, type RouteSpec } from './route.js';

/** Runs the tasks of all routes on this worker. */
@Injectable()
export class RunningRoutes implements TaskHandler {
  readonly #tasks = new Map<string, { readonly condition: Condition; counts: Counts }>();

  constructor(
    private readonly database: Database,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async open({ id, group }: Task, state: StoredState): Promise<Outcome> {
    const condition = conditionOf((group.spec as RouteSpec).condition, this.settings);
    this.#tasks.set(id, { condition, counts: countsOf(state.get(COUNTS_KEY)) });
    return NO_OUTCOME;
  }

  async process({ id, group, isMuted }: Task, records: readonly LogRecord[]): Promise<Outcome> {
    const running = must(this.#tasks.get(id), 'the task is open');
    const { condition, counts } = running;
    const { target: stream } = group.spec as RouteSpec;
    const messages = records.map((record) => new Message(record, this.settings.maxJsonDepth));
    if (condition.readsTwin) await this.#addTwins(messages);

    const emits = messages.filter((message) => condition.evaluate(message) === true);
    const list = new EffectList();
    for (const { record } of emits) {
      const { key, body, ...copied } = copyOf(record);
      const headers = ownHeaders({ ...copied, backfill: isMuted, sentAtMs: record.arrivalMs });
      list.eventsTo(stream).addRecord({ key, body, headers });
    }
    running.counts = {
      matched: counts.matched + emits.length,
      unmatched: counts.unmatched + records.length - emits.length,
    };
    return { ...NO_OUTCOME, effects: list.events, state: [[COUNTS_KEY, storedCounts(running.counts)]] };
  }

  async warn(): Promise<void> {}

  async close({ id }: Task): Promise<void> {
    this.#tasks.delete(id);
  }

  async #addTwins(messages: readonly Message[]): Promise<void> {
    const clientIds = messages.map(({ clientId }) => clientId);
    const twins = await readTwins(this.database, [...new Set(clientIds)]).catch((error) => {
      throw new RetryableError(`Cannot read twins: ${errorText(error)}`);
    });
    for (const message of messages) message.twin = twins.get(message.clientId);
  }
}
