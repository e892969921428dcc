import type { LogRecord } from '#core/events';
import type { Checkpoint } from './checkpoint-store.js';
import type { Outcome } from './task-handler.js';

export type Effects = Omit<Checkpoint, 'number' | 'positions' | 'replayedDeadLetterIds' | 'gaps'>;

/** Ties each effect to the event that caused it. History never switches a machine, here or down a chain of streams. */
export function effectsOf(
  outcome: Outcome,
  records: readonly LogRecord[],
  isMuted: (cause: LogRecord) => boolean,
): Effects {
  const muted = (cause: number | undefined) => cause !== undefined && isMuted(records[cause]!);
  const commands = outcome.commands
    .filter(({ cause }) => !muted(cause))
    .map(({ command, cause }) => {
      if (cause === undefined) return command;
      const { stream, partition, offset, arrivalMs } = records[cause]!;
      return { ...command, cause: { stream, partition, offset, arrivalMs } };
    });
  const desiredPatches = outcome.desiredPatches
    .filter(({ cause }) => !muted(cause))
    .map(({ clientId, patch }) => ({ clientId, patch }));
  return {
    state: outcome.state,
    rows: outcome.rows,
    commands,
    withheldCommands: outcome.commands.length - commands.length,
    desiredPatches,
    withheldPatches: outcome.desiredPatches.length - desiredPatches.length,
    emits: outcome.emits.map(({ cause, ...emit }) => ({
      ...emit,
      backfill: muted(cause),
      arrivalMs: cause === undefined ? undefined : records[cause]!.arrivalMs,
    })),
    deadLetters: outcome.deadLetters.map(({ cause, reason }) => ({ record: records[cause]!, reason })),
  };
}
