import { format } from 'node:util';
import { itemAt, type Log } from '#core/base';
import type { LogRecord } from '#core/events';
import type { StoredState } from '../checkpoint-store.js';
import type { ProcessorEffect } from '../effects.js';
import type { Outcome } from '../outcome.js';
import type { DueTimers, Task } from '../task-handler.js';
import { TimerQueue, type StoredTimer } from '../timers/timer-queue.js';
import { OutsideWatch } from './outside-watch.js';
import type { Processor, ProcessorContext, ProcessorLog } from './processor.js';
import { JsonState } from './state.js';
import { Step, type StepLimits } from './step.js';
import { timerCalls } from './timer-calls.js';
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
/** With timers, a call's events arrived within this time. So no timer that it sets for as long falls due among them. */
const CALL_SPAN_MS = 1000;

/** This is a processor on one partition, with its context, state and timers. */
export class Partition {
  readonly context: ProcessorContext;
  readonly #state: JsonState;
  readonly #timers: TimerQueue | undefined;
  #step: Step | undefined;
  #watch: OutsideWatch | undefined;

  constructor(
    private readonly processor: Processor,
    task: Task,
    stored: StoredState,
    private readonly options: RunnerOptions,
  ) {
    this.#state = new JsonState(stored, () => this.#current());
    this.#timers = processor.processTimer && new TimerQueue(stored);
    this.context = {
      partition: itemAt(task.partitions, 0).partition,
      settings: structuredClone(options.settings),
      state: this.#state,
      timers: timerCalls(this.#timers, () => this.#current()),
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

  open(): Promise<Outcome<ProcessorEffect>> {
    return this.#inStep(async () => void (await this.processor.open?.(this.context)));
  }

  /** Fires the timers that fall due between the records. */
  process(records: readonly LogRecord[], onOutsideCall?: () => void): Promise<Outcome<ProcessorEffect>> {
    return this.#inStep(async (step, hasTime) => {
      do {
        const timer = step.size > 0 && this.#timers?.take(itemAt(records, step.size).arrivalMs);
        if (timer) await this.#fire(step, timer);
        else await this.processor.processEvents(this.context, step.nextEvents(this.#nextCall(records, step.size)));
      } while (step.size < records.length && hasTime());
      return step.size < records.length ? step.size : undefined;
    }, onOutsideCall);
  }

  fireTimers({ untilMs, most }: DueTimers): Promise<Outcome<ProcessorEffect>> {
    return this.#inStep(async (step, hasTime) => {
      for (let left = most, timer; left > 0 && (timer = this.#timers?.take(untilMs)); left--) {
        await this.#fire(step, timer);
        if (!hasTime()) break;
      }
      return undefined;
    });
  }

  #nextCall(records: readonly LogRecord[], start: number): readonly LogRecord[] {
    const limit = Math.min(records.length, start + (this.options.mostEventsACall ?? Infinity));
    if (!this.#timers) return records.slice(start, limit);
    const endMs = Math.min(this.#timers.nextMs, itemAt(records, start).arrivalMs + CALL_SPAN_MS);
    let end = start + 1;
    while (end < limit && itemAt(records, end).arrivalMs < endMs) end++;
    return records.slice(start, end);
  }

  #fire(step: Step, timer: StoredTimer): unknown {
    step.nextTimer(timer);
    return this.processor.processTimer?.(this.context, { key: timer.key, time: new Date(timer.dueMs) });
  }

  /** The calls of one step share its state, which is encoded once for all of them. They give `stoppedAfter`. */
  async #inStep(
    calls: (step: Step, hasTime: () => boolean) => Promise<number | undefined>,
    onOutsideCall = () => {},
  ): Promise<Outcome<ProcessorEffect>> {
    const step = (this.#step = new Step(this.options, this.options.readTwins));
    // Values read between steps may have been changed in place, by code that cannot save them.
    this.#state.forget();
    const watch = (this.#watch = new OutsideWatch(onOutsideCall));
    const endMs = performance.now() + STEP_MS;
    try {
      const stoppedAfter = await calls(step, () => performance.now() < endMs && !this.context.signal.aborted);
      const state = [...this.#state.save(), ...(this.#timers?.save() ?? [])];
      const { effects, deadLetters } = step;
      return { state, effects, deadLetters, stoppedAfter, nextTimerMs: this.#timers?.nextMs ?? Infinity };
    } finally {
      watch.stop();
      this.#step = undefined;
      this.#state.forget();
      this.#timers?.undo();
    }
  }

  async #twin(deviceId: unknown): Promise<DeviceTwin | undefined> {
    if (typeof deviceId !== 'string') return undefined;
    const read = (this.#step?.twins ?? new StepTwins(this.options.readTwins)).get(deviceId);
    return this.#watch?.except(read) ?? read;
  }

  #current(): Step {
    if (this.#step) return this.#step;
    throw new Error(
      'State, timers, commands and events are saved only during open, processEvents and processTimer. Is an await missing?',
    );
  }
}

function formatting(log: Log): ProcessorLog {
  const at =
    (level: keyof Log) =>
    (...parts: unknown[]) =>
      log[level](format(...parts));
  return Object.assign(at('info'), { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') });
}
