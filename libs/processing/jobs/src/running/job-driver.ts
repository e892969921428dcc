import { Inject, Injectable } from '@nestjs/common';
import { backoffMs, errorText } from '#core/base';
import { JobHalt, openFunctions, State } from '#languages/stream-sql';
import { EventLog } from '#platform/kafka';
import { Database } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { LogEnds } from '#streams/groups';
import { CatchUpLine, type HeldTask, type TaskDriver } from '#streams/leases';
import { Streams } from '#streams/streams';
import { planOf, specOf } from '../job.js';
import { readingsOf } from '../job-binder.js';
import { JobMemory } from '../job-memory.js';
import { References } from '../references.js';
import { CommitPace } from './commit-pace.js';
import { JobTask } from './job-task.js';
import { StateLoader } from './state-loader.js';

const HALTED = 'Halted until the job is changed or started again.';
const MAX_BACKOFF_MS = 30_000;
/** A task does not wait for a state that is larger than this share of the memory for state. */
const SHARE_AWAITED = 1 / 4;

/** Runs each task that this worker holds. After any fault it begins again at the last checkpoint. */
@Injectable()
export class JobDriver implements TaskDriver {
  readonly #pace = new CommitPace();
  readonly #line = new CatchUpLine();

  constructor(
    private readonly streams: Streams,
    private readonly references: References,
    private readonly eventLog: EventLog,
    private readonly ends: LogEnds,
    private readonly database: Database,
    private readonly memory: JobMemory,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async drive(held: HeldTask): Promise<void> {
    let mayGoOnEarly = true;
    for (let failures = 1; !held.stopping; failures++) {
      const run = new AbortController();
      const stop = () => run.abort();
      held.signal.addEventListener('abort', stop);
      const state = new State(this.memory);
      const fault = await this.#run(held, state, run, mayGoOnEarly).then(
        () => undefined,
        (error: unknown) => ({ text: errorText(error), isHalt: error instanceof JobHalt }),
      );
      stop();
      // An event may need more of the state than the process can wait for, and would do so again.
      mayGoOnEarly &&= state.isWhole;
      state.dispose();
      held.signal.removeEventListener('abort', stop);
      // The state is let go of by now, so a job that waits here costs no memory.
      while (fault?.isHalt) await held.wait(`${HALTED} ${fault.text}`, MAX_BACKOFF_MS, true);
      if (fault) await held.wait(fault.text, backoffMs(failures, MAX_BACKOFF_MS));
    }
  }

  async #run(held: HeldTask, state: State, run: AbortController, mayGoOnEarly: boolean): Promise<void> {
    const { signal } = run;
    const awaitedBytes = mayGoOnEarly ? this.settings.jobMemoryMb * 2 ** 20 * SHARE_AWAITED : Infinity;
    await new StateLoader(this.database, held.lease, state, signal).load(awaitedBytes, (error) => run.abort(error));
    const { group, positions } = await held.load({ hasState: false });
    const spec = specOf(group);
    const plan = planOf(spec, this.settings);
    const readings = await readingsOf(plan, spec, this.streams);
    const references = await this.references.forTask(plan, spec, held, signal);
    await this.ends.readClock();
    const functions = await openFunctions(plan, spec.functions);
    try {
      signal.throwIfAborted();
      const task = new JobTask(
        held,
        { groupId: group.id, spec, plan, readings, functions, positions, state, limits: this.settings },
        references,
        { eventLog: this.eventLog, ends: this.ends, pace: this.#pace, line: this.#line },
        signal,
      );
      await held.report(null);
      await task.run();
      signal.throwIfAborted();
    } finally {
      functions?.dispose();
    }
  }
}
