import { format } from 'node:util';
import { errorText, itemAt, type Log } from '#core/base';
import type { HubEvent, LogRecord } from '#core/events';
import type { StoredState } from '../checkpoint-store.js';
import type { ProcessorEffect } from '../effects.js';
import type { Outcome } from '../outcome.js';
import { TaskLostError, type CloseReason, type Task, type TaskHandler } from '../task-handler.js';
import { OutsideWatch } from './outside-watch.js';
import type { Processor, ProcessorContext, ProcessorLog } from './processor.js';
import { JsonState } from './state.js';
import { Step, type StepLimits } from './step.js';
import { StepTwins, type DeviceTwin, type ReadTwins } from './twins.js';

export interface RunnerOptions extends StepLimits {
  readonly settings: object;
  readonly log: Log;
  readonly readTwins: ReadTwins;
  /** Without it, a batch is one call of `processEvents`. */
  readonly mostEventsACall?: number;
}

/** After this time a step begins no further call, so a deadline and a stop still concern one call. */
const STEP_MS = 100;

/** Runs a processor in this process, and turns what it does through its context into outcomes. */
export class ProcessorRunner implements TaskHandler {
  readonly #partitions = new Map<string, Partition>();

  constructor(
    private readonly processor: Processor,
    private readonly options: RunnerOptions,
  ) {}

  async open(task: Task, state: StoredState): Promise<Outcome<ProcessorEffect>> {
    const partition = new Partition(task, state, this.options);
    const outcome = await partition.step([], () => this.processor.open?.(partition.context));
    this.#partitions.set(task.id, partition);
    return outcome;
  }

  async process(task: Task, records: readonly LogRecord[]): Promise<Outcome<ProcessorEffect>> {
    const partition = this.#partitions.get(task.id);
    if (!partition) throw new TaskLostError('The processor was restarted.');
    try {
      const call = (events: HubEvent[]) => this.processor.processEvents(partition.context, events);
      return await partition.step(records, call, task.onOutsideCall);
    } catch (error) {
      await this.#processError(partition, error instanceof Error ? error : new Error(errorText(error)));
      throw error;
    }
  }

  async warn(task: Task, problem: string): Promise<void> {
    const partition = this.#partitions.get(task.id);
    if (partition) await this.#processError(partition, new Error(problem));
  }

  async close(task: Task, reason: CloseReason): Promise<void> {
    const partition = this.#partitions.get(task.id);
    this.#partitions.delete(task.id);
    if (partition) await this.processor.close?.(partition.context, reason);
  }

  async #processError({ context }: Partition, error: Error): Promise<void> {
    try {
      await this.processor.processError?.(context, error);
    } catch (failure) {
      this.options.log.warn(`processError threw: ${errorText(failure)}`);
    }
  }
}

class Partition {
  readonly context: ProcessorContext;
  readonly #state: JsonState;
  #step: Step | undefined;
  #watch: OutsideWatch | undefined;

  constructor(
    task: Task,
    stored: StoredState,
    private readonly options: RunnerOptions,
  ) {
    this.#state = new JsonState(stored, () => this.#current());
    this.context = {
      partition: itemAt(task.partitions, 0).partition,
      settings: structuredClone(options.settings),
      state: this.#state,
      log: formatting(options.log),
      signal: task.signal,
      sendCommand: (...call) => this.#current().sendCommand(...call),
      twin: (deviceId) => this.#twin(deviceId),
      patchDesired: (...call) => this.#current().patchDesired(...call),
      emit: (...call) => this.#current().emit(...call),
      publish: (...call) => this.#current().publish(...call),
      deadLetter: (...call) => this.#current().deadLetter(...call),
    };
  }

  /** The calls of one step share its state, which is encoded once for all of them. */
  async step(
    records: readonly LogRecord[],
    call: (events: HubEvent[]) => unknown,
    onOutsideCall = () => {},
  ): Promise<Outcome<ProcessorEffect>> {
    const step = (this.#step = new Step(this.options, this.options.readTwins));
    // Values read between steps may have been changed in place, by code that cannot save them.
    this.#state.forget();
    const watch = (this.#watch = new OutsideWatch(onOutsideCall));
    const { mostEventsACall = Infinity } = this.options;
    const endMs = performance.now() + STEP_MS;
    try {
      do await call(step.nextEvents(records.slice(step.size, step.size + mostEventsACall)));
      while (step.size < records.length && performance.now() < endMs && !this.context.signal.aborted);
      const { effects, deadLetters, size } = step;
      return {
        state: this.#state.save(),
        effects,
        deadLetters,
        stoppedAfter: size < records.length ? size : undefined,
      };
    } finally {
      watch.stop();
      this.#step = undefined;
      this.#state.forget();
    }
  }

  async #twin(deviceId: unknown): Promise<DeviceTwin | undefined> {
    if (typeof deviceId !== 'string') return undefined;
    const read = (this.#step?.twins ?? new StepTwins(this.options.readTwins)).get(deviceId);
    return this.#watch?.except(read) ?? read;
  }

  #current(): Step {
    if (this.#step) return this.#step;
    throw new Error('State, commands and events are saved only during open and processEvents. Is an await missing?');
  }
}

function formatting(log: Log): ProcessorLog {
  const at =
    (level: keyof Log) =>
    (...parts: unknown[]) =>
      log[level](format(...parts));
  return Object.assign(at('info'), { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') });
}
