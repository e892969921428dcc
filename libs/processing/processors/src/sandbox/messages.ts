import type { Log } from '#core/base';
import type { ReadTwins, RunnerOptions, Task, TaskHandler } from '#streams/leases';

/** This is the child's file descriptor for the bytes of records. They come in the order of their calls. */
export const BYTES_FD = 4;

export type Setup = Omit<RunnerOptions, 'log' | 'readTwins'> & { readonly file: string; readonly deadlineMs: number };

export interface Call {
  readonly step: keyof TaskHandler;
  readonly task: Omit<Task, 'signal' | 'onOutsideCall' | 'isMuted'>;
  readonly input: unknown;
}

export type ToChild =
  | { readonly kind: 'setup'; readonly setup: Setup }
  | { readonly kind: 'call'; readonly id: number; readonly call: Call }
  | { readonly kind: 'twins'; readonly id: number; readonly twins: Awaited<ReturnType<ReadTwins>> }
  | { readonly kind: 'noTwins'; readonly id: number; readonly reason: string }
  | { readonly kind: 'abort'; readonly taskId: string };

/** What the host decides by. An error's own members would not survive the trip. */
export interface Failure {
  readonly message: string;
  readonly name: string | undefined;
  readonly stack: string | undefined;
  readonly code: string | undefined;
  readonly retryable: boolean;
  readonly isTaskLost: boolean;
}

export type FromChild =
  | { readonly kind: 'done'; readonly id: number; readonly result: unknown; readonly hasCalledOutside: boolean }
  | { readonly kind: 'failed'; readonly id: number; readonly failure: Failure; readonly hasCalledOutside: boolean }
  | { readonly kind: 'stalledOutside'; readonly id: number }
  | { readonly kind: 'readTwins'; readonly id: number; readonly clientIds: readonly string[] }
  | { readonly kind: 'crashed'; readonly reason: string; readonly retryable: boolean }
  | { readonly kind: 'log'; readonly level: keyof Log; readonly message: string };
