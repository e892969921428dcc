import { must } from '#core/base';
import type { LogRecord } from '#core/events';
import {
  TaskLostError,
  type CloseReason,
  type DueTimers,
  type Outcome,
  type StoredState,
  type Task,
  type TaskHandler,
} from '#streams/leases';
import type { Call } from './messages.js';
import { unpackOutcome, type PackedOutcome } from './packed-outcome.js';
import { pack } from './packed-records.js';
import { SandboxProcess, type SandboxOptions } from './sandbox-process.js';

const CAREFUL_MS = 5 * 60_000;

/** Runs a user's processor in a child process, which all of its partitions on this worker share. */
export class Sandbox implements TaskHandler {
  #process: SandboxProcess | undefined;
  /** The process that each task was opened in. */
  readonly #homes = new Map<string, SandboxProcess>();
  #carefulUntilMs = 0;
  #lastCall: Promise<unknown> = Promise.resolve();

  constructor(private readonly options: SandboxOptions) {}

  open(task: Task, state: StoredState): Promise<Outcome> {
    return this.#inTurn(async () => {
      if (!this.#process || this.#process.fate) this.#process = new SandboxProcess(this.options);
      const home = this.#process;
      const outcome = await this.#call(home, 'open', task, state);
      this.#homes.set(task.id, home);

      return outcome as Outcome;
    });
  }

  process(task: Task, records: readonly LogRecord[]): Promise<Outcome> {
    return this.#inTurn(async () => {
      const home = this.#livingHomeOf(task);
      const { packed, pieces } = pack(records);
      home.sendBytes(pieces);
      return unpackOutcome((await this.#call(home, 'process', task, packed)) as PackedOutcome);
    });
  }

  fireTimers(task: Task, due: DueTimers): Promise<Outcome> {
    return this.#inTurn(async () => (await this.#call(this.#livingHomeOf(task), 'fireTimers', task, due)) as Outcome);
  }

  async warn(task: Task, problem: string): Promise<void> {
    await this.#tell('warn', task, problem);
  }

  async close(task: Task, reason: CloseReason): Promise<void> {
    await this.#tell('close', task, reason).finally(() => this.#homes.delete(task.id));
  }

  end(): void {
    this.#process?.end('The processor was stopped.');
  }

  #livingHomeOf(task: Task): SandboxProcess {
    const home = must(this.#homes.get(task.id), 'the task is open');
    // It ended before this call reached it, so the call's events are not to blame.
    if (home.fate) throw Object.assign(new TaskLostError(home.fate), { retryable: true });
    return home;
  }

  #tell(step: Call['step'], task: Task, input: unknown): Promise<unknown> {
    const home = this.#homes.get(task.id);
    return this.#inTurn(async () => home && !home.fate && this.#call(home, step, task, input));
  }

  async #call(
    home: SandboxProcess,
    step: Call['step'],
    { id, group, partitions, signal, onOutsideCall }: Task,
    input: unknown,
  ): Promise<unknown> {
    const abort = () => home.send({ kind: 'abort', taskId: id });
    const answer = home.call({ step, task: { id, group, partitions }, input }, onOutsideCall);
    // A stop between two calls is passed on by the `close` that follows it.
    signal.addEventListener('abort', abort);
    try {
      return await answer;
    } finally {
      signal.removeEventListener('abort', abort);
      if (home.fate) this.#carefulUntilMs = performance.now() + CAREFUL_MS;
    }
  }

  /** A crash fails every call in flight. For a while after one, calls take turns, so the next has one suspect. */
  #inTurn<Result>(action: () => Promise<Result>): Promise<Result> {
    if (performance.now() >= this.#carefulUntilMs) return action();
    const result = this.#lastCall.then(action);
    this.#lastCall = result.catch(() => {});
    return result;
  }
}
