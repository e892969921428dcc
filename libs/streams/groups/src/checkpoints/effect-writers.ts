import { Injectable } from '@nestjs/common';
import { must } from '#core/base';
import type { Sql } from '#platform/postgres';
import type { Caused, Effect, Lease } from '#streams/leases';

/** The checkpoint that is being stored. */
export interface Commit extends Lease {
  readonly sql: Sql;
  /** The task numbers the events that it emits, and this is the first number that is free. */
  readonly firstSequence: number;
  readonly effectsByKind: ReadonlyMap<string, readonly Caused[]>;
}

export interface EffectWriter<Kind extends Effect = Effect> {
  readonly kind: Kind['kind'];
  /** Writers run in rising order, from 0. One that locks rows which others wait for comes late. */
  readonly order?: number;
  /** The checkpoint's transaction begins when this has resolved, so a writer can slow a task that outruns it. */
  room?(effects: readonly Caused<Kind>[]): Promise<void>;
  /** What it throws fails the checkpoint, and the task waits. */
  write(effects: readonly Caused<Kind>[], commit: Commit): Promise<void>;
}

/** The kinds of effect that this service can store. Each feature adds the writers of its own. */
@Injectable()
export class EffectWriters {
  readonly #byKind = new Map<string, EffectWriter>();

  add<Kind extends Effect>(writer: EffectWriter<Kind>): void {
    this.#byKind.set(writer.kind, writer);
  }

  async room(effectsByKind: Commit['effectsByKind']): Promise<void> {
    for (const [kind, effects] of effectsByKind) await this.#byKind.get(kind)?.room?.(effects);
  }

  async writeAll(commit: Commit): Promise<void> {
    const work = [...commit.effectsByKind].map(([kind, effects]) => ({
      writer: must(this.#byKind.get(kind), `this service has a writer for effects of the kind "${kind}"`),
      effects,
    }));
    work.sort((a, b) => (a.writer.order ?? 0) - (b.writer.order ?? 0));
    for (const { writer, effects } of work) await writer.write(effects, commit);
  }
}
