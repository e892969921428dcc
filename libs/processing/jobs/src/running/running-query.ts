import { must, mustFind, sum } from '#core/base';
import { RecordView, type LogPosition } from '#core/events';
import {
  Engine,
  given,
  JobHalt,
  outOfOrderOf,
  type Failure,
  type Row,
  type SqlRecord,
  type UserFunctions,
} from '#languages/stream-sql';
import type { Settings } from '#platform/settings';
import type { Checkpoint, Position, Replay, StoredState } from '#streams/leases';
import { itemIn, type ItemEffect } from '#streams/outbox';
import { arrivalOf, policyOf } from '../job.js';
import type { BoundJob } from '../job-binder.js';
import { STATUS_KEY, Troubles, type TaskStatus } from '../job-status.js';
import { outputFor } from '../outputs/outputs.js';
import type { Section } from '../portions/portion.js';
import { packState, unpackState } from '../stored-state.js';
import { WRITTEN_KEY, WrittenRows, type Written } from '../written.js';
import { RowEffects } from './effects.js';
import { Failures, replayingOf } from './failures.js';
import { QueryInputs } from './query-inputs.js';
import { RecordBlock } from './record-block.js';

export interface Setup extends Omit<BoundJob, 'layout'> {
  readonly groupId: number;
  readonly functions: UserFunctions | undefined;
  readonly positions: readonly Position[];
  readonly state: StoredState;
  readonly limits: Pick<Settings, 'maxMessageBytes' | 'maxJsonDepth' | 'maxJobStateBytes' | 'jobPortionEvents'>;
}

const FULL = { failures: 5000, pages: 8000 };

/** One task's query: records go in, and what a checkpoint must save comes out. */
export class RunningQuery {
  readonly engine: Engine;
  readonly #inputs: QueryInputs;
  readonly #troubles: Troubles;
  /** It is there if the job has rebuilt its windows. */
  readonly #written: WrittenRows | undefined;
  readonly #lastRows: Map<string, number>;
  /** Otherwise a row comes because its time has. */
  #isPushing = false;
  #effects: RowEffects;
  #failures = new Failures();
  #sharedEvents: number;

  constructor(
    private readonly setup: Setup,
    private readonly isMutedSince: (cause: LogPosition) => boolean,
  ) {
    const { groupId, spec, plan, readings, functions, positions, limits } = setup;
    const state = new Map([...setup.state].map(([key, value]) => [key, unpackState(value)]));
    const status = JSON.parse(state.get(STATUS_KEY) ?? 'null') as TaskStatus | null;
    const written = state.get(WRITTEN_KEY);
    this.#written = written === undefined ? undefined : new WrittenRows(JSON.parse(written) as Written[]);
    this.#lastRows = new Map(status?.lastRows);
    const streamOf = (name: string) =>
      mustFind(readings, ({ input }) => input.name === name, 'each input is bound').stream.name;
    this.engine = new Engine(plan, {
      sink: {
        write: (output, record, row) => this.#write(output, record, row),
        fail: (failure) => this.#fail(failure),
      },
      policy: policyOf(spec),
      functions,
      salt: `${groupId}`,
      state,
      partitionsOf: (input) => positions.filter(({ stream }) => stream === streamOf(input)).length,
    });
    for (const { name, ...counters } of status?.steps ?? [])
      Object.assign(this.engine.counters.get(name) ?? {}, counters);
    this.#inputs = new QueryInputs(plan, readings, this.engine, limits.maxJsonDepth);
    this.#sharedEvents = status?.sharedEvents ?? 0;
    this.#troubles = new Troubles(status ?? undefined);
    this.#effects = new RowEffects(this.isMutedSince);
  }

  /** Whether somebody is waiting for the next checkpoint. */
  get hasResults(): boolean {
    return !this.#effects.isEmpty || this.#failures.count > 0;
  }

  get isFull(): boolean {
    const { size, changedPages } = this.engine.state;
    return this.#effects.isFullBeside(size) || this.#failures.count >= FULL.failures || changedPages >= FULL.pages;
  }

  /** Returns the first row that is left. */
  push(block: RecordBlock, isMuted: boolean, shouldPause: () => boolean): number {
    this.#isPushing = true;
    const left = this.#inputs.push(block, isMuted, shouldPause);
    this.#isPushing = false;
    return left;
  }

  /** In place of pushing its events. Returns false, and takes nothing, if any of them is late. */
  merge({ events, digest, failures }: Section): boolean {
    if (!this.engine.merge(digest)) return false;
    this.#sharedEvents += events;
    for (const failure of failures) this.#fail(failure);
    return true;
  }

  replay(replay: Replay, isMuted: boolean): void {
    const { stream, offset } = replay.record;
    const item = itemIn(replay);
    if (item) this.#sendAgain(replay, item);
    else if (offset < 0)
      this.#failures.keep(replay, "A window's row cannot be replayed. Start the job from an earlier time.");
    else if (!this.setup.positions.some((position) => position.stream === stream))
      this.#failures.keep(replay, `The job no longer reads "${stream}".`);
    else if (this.#written?.isReadAgain(replay.record))
      this.#failures.keep(
        replay,
        'The job has read it again to rebuild its windows, so a replay could count it twice.',
      );
    else {
      this.#isPushing = true;
      const block = new RecordBlock();
      block.add(RecordView.of(replay.record), undefined, false);
      this.#inputs.push(block, isMuted, () => false, replayingOf(replay, Object.keys(this.setup.spec.outputs)));
      this.#isPushing = false;
    }
  }

  /** All that has happened since the last call. */
  takeCheckpoint(): { checkpoint: Partial<Checkpoint>; failures: Failures } {
    const { engine, setup } = this;
    const sizeBefore = engine.state.size;
    const changes = engine.takeChanges();
    const { size } = engine.state;
    if (size > setup.limits.maxJobStateBytes && size > sizeBefore) {
      throw new JobHalt(
        `Its state has grown past the limit of ${setup.limits.maxJobStateBytes} bytes. Use shorter windows or fewer groups, or raise TIDEGATE_MAX_JOB_STATE_BYTES.`,
      );
    }
    const status: TaskStatus = {
      steps: [...engine.counters].map(([name, counters]) => ({ name, ...counters })),
      watermarkMs: Number.isFinite(engine.watermark) ? Math.floor(engine.watermark / 1000) : null,
      dueMs: engine.isHolding ? Math.floor(engine.due / 1000) : null,
      lastRows: [...this.#lastRows],
      stateBytes: size,
      sharedEvents: this.#sharedEvents,
      ...this.#troubles.status,
    };
    const state = [...changes, [STATUS_KEY, JSON.stringify(status)] as const].map(
      ([key, text]) => [key, text === null ? null : packState(text)] as const,
    );
    const taken = { checkpoint: { state, ...this.#effects.list }, failures: this.#failures };
    this.#effects = new RowEffects(this.isMutedSince);
    this.#failures = new Failures();
    return taken;
  }

  #sendAgain(replay: Replay, item: Omit<ItemEffect, 'target'>): void {
    const output = given({ name: item.destination }, this.setup.spec.outputs);
    if (!output || outputFor(output).effect !== item.kind)
      return this.#failures.keep(replay, `The job has no ${item.kind} "${item.destination}".`);
    const effect: ItemEffect = { ...item, target: outputFor(output).targetOf?.(output) };
    this.#effects.add(effect);
  }

  #write(alias: string, record: SqlRecord, row: Row): void {
    const { spec, limits } = this.setup;
    if (row.time < (spec.outputFromMs ?? -Infinity) * 1000) return;
    if (!this.#isPushing) {
      if (this.#written?.isOut(alias, row)) return;
      this.#lastRows.set(alias, row.time);
    } else if (this.#written?.isReadAgain(row.cause)) return;
    const output = must(spec.outputs[alias], 'each alias of the query has its entry');
    const effect = outputFor(output).effectOf(record, output, { alias, maxMessageBytes: limits.maxMessageBytes });
    this.#effects.addRow(effect, row, this.engine.clock / 1000);
  }

  #fail(failure: Failure): void {
    if (this.#written?.isPast(failure)) return;
    const { time, cause } = failure;
    const { counters, watermark } = this.engine;
    // The watermark is never past the arrival less the tolerance.
    const latest = Math.min(arrivalOf(cause) * 1000, watermark + outOfOrderOf(policyOf(this.setup.spec)));
    this.#troubles.note(failure, latest - time);
    if (!cause.isSummary) return this.#failures.add(failure, this.#inputs.current);
    this.#failures.addSummary(failure, sum([...counters.values()].map(({ failed, late }) => failed + late)));
  }
}
