import path from 'node:path';
import { Inject, Injectable } from '@nestjs/common';
import { must } from '#core/base';
import type { LogRecord } from '#core/events';
import { twinReader } from '#devices/registry';
import { Database } from '#platform/postgres';
import { Logger } from '#platform/service';
import { required, Settings } from '#platform/settings';
import {
  MOST_EVENTS_A_CALL,
  type CloseReason,
  type DueTimers,
  type Group,
  type Outcome,
  type StoredState,
  type Task,
  type TaskHandler,
} from '#streams/leases';
import { BUILT_IN } from './built-in/index.js';
import { Sandbox } from './sandbox/sandbox.js';
import type { ProcessorSpec } from './spec.js';

const keyOf = ({ id, revision }: Group) => `${id}/${revision}`;

/** This worker's handlers: one for each revision of a processor, for as long as it has a task open. */
@Injectable()
export class RunningProcessors implements TaskHandler {
  readonly #running = new Map<string, { handler: TaskHandler & { end?(): void }; tasks: Set<string> }>();

  constructor(
    @Inject(Settings) private readonly settings: Settings,
    private readonly log: Logger,
    private readonly database: Database,
  ) {}

  async open(task: Task, state: StoredState): Promise<Outcome> {
    const running = this.#running.get(keyOf(task.group)) ?? { handler: this.#start(task.group), tasks: new Set() };
    this.#running.set(keyOf(task.group), running);
    running.tasks.add(task.id);
    try {
      return await running.handler.open(task, state);
    } catch (error) {
      this.#forget(task);
      throw error;
    }
  }

  process(task: Task, records: readonly LogRecord[]): Promise<Outcome> {
    return this.#handlerOf(task).process(task, records);
  }

  async fireTimers(task: Task, due: DueTimers): Promise<Outcome> {
    return must(await this.#handlerOf(task).fireTimers?.(task, due), 'a handler that has timers can fire them');
  }

  warn(task: Task, problem: string): Promise<void> {
    return this.#handlerOf(task).warn(task, problem);
  }

  async close(task: Task, reason: CloseReason): Promise<void> {
    if (!this.#running.get(keyOf(task.group))?.tasks.has(task.id)) return;
    try {
      await this.#handlerOf(task).close(task, reason);
    } finally {
      // The handler is kept through a restart, since a sandbox remembers that it has crashed.
      if (reason !== 'restart') this.#forget(task);
    }
  }

  #handlerOf(task: Task): TaskHandler {
    return must(this.#running.get(keyOf(task.group)), 'the task is open').handler;
  }

  #forget({ group, id }: Task): void {
    const { handler, tasks } = must(this.#running.get(keyOf(group)), 'the task is open');
    tasks.delete(id);
    if (tasks.size > 0) return;
    this.#running.delete(keyOf(group));
    handler.end?.();
  }

  #start(group: Group): TaskHandler {
    const { module, settings } = group.spec as ProcessorSpec;
    const { maxJsonDepth, maxMessageBytes, processorHeapMb: heapMb, processorDeadlineSeconds } = this.settings;
    const limits = { maxJsonDepth, maxMessageBytes, mostEventsACall: MOST_EVENTS_A_CALL };
    const log = this.log.named(group.name);
    const readTwins = twinReader(this.database);
    const builtIn = BUILT_IN.get(module);
    if (builtIn)
      return builtIn.handler(
        {
          ...limits,
          settings: builtIn.settings.parse({ ...builtIn.defaultsFor?.(group.name), ...settings }),
          log,
          readTwins,
        },
        this.database,
      );
    const file = path.resolve(required(this.settings, 'processorsDir'), module);
    return new Sandbox({
      setup: { file, settings, ...limits, deadlineMs: processorDeadlineSeconds * 1000 },
      heapMb,
      log,
      readTwins,
    });
  }
}
