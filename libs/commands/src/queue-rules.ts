// The rules of one device's queue, as pure decisions.
import type { CommandRequest } from '#events';

export type SettledState = 'completed' | 'rejected' | 'expired' | 'replaced' | 'undeliverable' | 'purged';
export type CommandState = 'queued' | 'sent' | SettledState;

export interface Pending {
  readonly id: number;
  readonly deviceId: string;
  readonly key: string | null;
  readonly deliveries: number;
  /** The connection that it was last sent on. */
  readonly connection: number | null;
  readonly lockedUntilMs: number | null;
  readonly expiresAtMs: number;
}

export interface Settlement {
  readonly id: number;
  readonly state: SettledState;
  readonly reason: string | null;
}

export interface QueueLimits {
  readonly commandTtlSeconds: number;
  readonly commandMaxDeliveries: number;
  readonly maxCommandBytes: number;
  readonly maxPendingCommands: number;
}

export interface Inbox {
  readonly deviceExists: boolean;
  readonly pending: readonly Pending[];
  /** Those of the requests' message ids that the device has had already. */
  readonly knownMessageIds: readonly string[];
  /** The sending group's last command to this device. */
  readonly last: { readonly body: Buffer; readonly causedAtMs: number } | undefined;
}

export type Refusal = 'not_found' | 'too_large' | 'full';

export interface Admitted {
  readonly request: CommandRequest;
  readonly causedAtMs: number;
  readonly expiresAtMs: number;
  state: CommandState;
  reason: string | null;
  readonly refusal?: Refusal;
}

const isInFlight = ({ lockedUntilMs }: Pending, nowMs: number) => lockedUntilMs !== null && lockedUntilMs > nowMs;
const REPLACED = { state: 'replaced', reason: 'A later command has the same key.' } as const;
const EXPIRED = { state: 'expired', reason: 'Its time to live ran out.' } as const;

/** Decides, in order, what becomes of each request and of the commands that were waiting. */
export function admit(
  inbox: Inbox,
  requests: readonly CommandRequest[],
  limits: QueueLimits,
  nowMs: number,
): { admitted: Admitted[]; settled: Settlement[] } {
  const admitted: Admitted[] = [];
  const settled: Settlement[] = [];
  const messageIds = new Set(inbox.knownMessageIds);
  let last = inbox.last;
  let queue: { key: string | null | undefined; replace?: () => void }[] = [];
  for (const command of inbox.pending) {
    if (isInFlight(command, nowMs)) queue.push({ key: null });
    else if (command.expiresAtMs <= nowMs) settled.push({ id: command.id, ...EXPIRED });
    else queue.push({ key: command.key, replace: () => settled.push({ id: command.id, ...REPLACED }) });
  }

  for (const request of requests) {
    const { messageId, body, key, minGapSeconds = 0, ttlSeconds = limits.commandTtlSeconds } = request;
    const causedAtMs = request.cause?.arrivalMs ?? nowMs;
    if (messageId !== undefined && messageIds.has(messageId)) continue;
    if (last?.body.equals(body) && Math.abs(causedAtMs - last.causedAtMs) < minGapSeconds * 1000) continue;
    if (messageId !== undefined) messageIds.add(messageId);
    last = { body, causedAtMs };

    const base = { request, causedAtMs, expiresAtMs: causedAtMs + ttlSeconds * 1000 };
    const remaining = queue.filter((waiting) => key === undefined || waiting.key !== key);
    const refusal = refuse(inbox, request, remaining.length, limits);
    if (refusal) {
      admitted.push({ ...base, state: 'undeliverable', ...refusal });
    } else if (base.expiresAtMs <= nowMs) {
      // It replaces nothing: it may be a replay, and older than what waits under its key.
      admitted.push({ ...base, ...EXPIRED });
    } else {
      const command: Admitted = { ...base, state: 'queued', reason: null };
      for (const waiting of queue) if (!remaining.includes(waiting)) waiting.replace?.();
      queue = [...remaining, { key, replace: () => Object.assign(command, REPLACED) }];
      admitted.push(command);
    }
  }
  return { admitted, settled };
}

function refuse(
  { deviceExists }: Inbox,
  { deviceId, body }: CommandRequest,
  waiting: number,
  { maxCommandBytes, maxPendingCommands }: QueueLimits,
): { refusal: Refusal; reason: string } | undefined {
  if (!deviceExists) return { refusal: 'not_found', reason: `There is no device "${deviceId}".` };
  if (body.length > maxCommandBytes) {
    return {
      refusal: 'too_large',
      reason: `The command has ${body.length} bytes, and the limit is ${maxCommandBytes}.`,
    };
  }
  if (waiting >= maxPendingCommands) {
    return { refusal: 'full', reason: `The device has ${maxPendingCommands} commands pending, which is the limit.` };
  }
  return undefined;
}

export type Next = { kind: 'send'; id: number } | { kind: 'wait'; ms: number } | { kind: 'empty' };

/** A device has one command in flight. One that an older connection left unanswered goes again at once. */
export function nextDelivery(
  pending: readonly Pending[],
  connection: number,
  { commandMaxDeliveries }: QueueLimits,
  nowMs: number,
): { next: Next; settled: Settlement[] } {
  const settled: Settlement[] = [];
  for (const [index, command] of pending.entries()) {
    const { id, key } = command;
    if (command.connection === connection && isInFlight(command, nowMs)) {
      return { next: { kind: 'wait', ms: command.lockedUntilMs! - nowMs }, settled };
    }
    if (command.expiresAtMs <= nowMs) settled.push({ id, ...EXPIRED });
    else if (key !== null && pending.slice(index + 1).some((later) => later.key === key))
      settled.push({ id, ...REPLACED });
    else if (command.deliveries < commandMaxDeliveries) return { next: { kind: 'send', id }, settled };
    else
      settled.push({
        id,
        state: 'rejected',
        reason: `It was sent ${command.deliveries} times and never acknowledged.`,
      });
  }
  return { next: { kind: 'empty' }, settled };
}
