import type { CommandRequest } from '#core/device-model';
import type { Header, LogPosition } from '#core/events';

/** What a checkpoint does outside its own state. The feature that owns a kind registers the writer that stores it. */
export interface Effect {
  readonly kind: string;
}

export interface EventEffect extends Effect {
  readonly kind: 'event';
  readonly stream: string;
  readonly key: Buffer | null;
  readonly body: Buffer;
  readonly properties: readonly Header[];
  readonly contentType?: string;
  /** The system properties of the record that it copies. The store drops them unless the hub's own code made the copy. */
  readonly inherited?: readonly Header[];
  /** For an event that was first sent earlier. */
  readonly sentAtMs?: number;
}

export interface CommandEffect extends Effect, Omit<CommandRequest, 'cause'> {
  readonly kind: 'command';
}

/** A change to a twin's desired properties. */
export interface PatchEffect extends Effect {
  readonly kind: 'patch';
  readonly clientId: string;
  /** A JSON object, as text. */
  readonly patch: string;
}

/** Those that a processor's code can ask for. */
export type ProcessorEffect = EventEffect | CommandEffect | PatchEffect;

export interface Cause extends LogPosition {
  readonly arrivalMs: number;
}

export type Caused<Kind extends Effect = Effect> = Kind & {
  readonly cause?: Cause | undefined;
  /** Whether history caused it. */
  readonly backfill: boolean;
};

/** Events and rows only record. Any other kind, also one that is added later, may switch a machine or call a person. */
export const actsOutside = (kind: string): boolean => kind !== 'event' && kind !== 'rows';

/** Gathers the effects of one checkpoint. Those by which history would act outside are only counted. */
export class EffectList {
  readonly effects: Caused[] = [];
  readonly withheld: Record<string, number> = {};

  add(effect: Effect, cause: Cause | undefined, backfill: boolean): void {
    if (backfill && actsOutside(effect.kind)) this.withheld[effect.kind] = (this.withheld[effect.kind] ?? 0) + 1;
    else this.effects.push({ ...effect, cause, backfill });
  }
}
