import { errorText } from '#core/base';
import type { LogRecord } from '#core/events';
import type { StoredState } from '../checkpoint-store.js';
import type { ProcessorEffect } from '../effects.js';
import type { Outcome } from '../outcome.js';
import { TaskLostError, type CloseReason, type DueTimers, type Task, type TaskHandler } from '../task-handler.js';
import { Partition, type RunnerOptions } from './partition.js';
import type { Processor } from './processor.js';

/** Runs a processor in this process, and turns what it does through its context into outcomes. */
export class ProcessorRunner implements TaskHandler {
  readonly #partitions = new Map<string, Partition>();

  constructor(
    private readonly processor: Processor,
    private readonly options: RunnerOptions,
  ) {}

  async open(task: Task, state: StoredState): Promise<Outcome<ProcessorEffect>> {
    const partition = new Partition(this.processor, task, state, this.options);
    const outcome = await partition.open();
    this.#partitions.set(task.id, partition);
    return outcome;
  }

  process(task: Task, records: readonly LogRecord[]): Promise<Outcome<ProcessorEffect>> {
    return this.#run(task, (partition) => partition.process(records, task.onOutsideCall));
  }

  fireTimers(task: Task, due: DueTimers): Promise<Outcome<ProcessorEffect>> {
    return this.#run(task, (partition) => partition.fireTimers(due));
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

  async #run<Result>(task: Task, step: (partition: Partition) => Promise<Result>): Promise<Result> {
    const partition = this.#partitions.get(task.id);
    if (!partition) throw new TaskLostError('The processor was restarted.');
    try {
      return await step(partition);
    } catch (error) {
      await this.#processError(partition, error instanceof Error ? error : new Error(errorText(error)));
      throw error;
    }
  }

  async #processError({ context }: Partition, error: Error): Promise<void> {
    try {
      await this.processor.processError?.(context, error);
    } catch (failure) {
      this.options.log.warn(`processError threw: ${errorText(failure)}`);
    }
  }
}
