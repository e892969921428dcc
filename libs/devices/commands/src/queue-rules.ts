// The rules of one device's queue, as pure decisions.
import type { CommandState, SettledState, TopicProfile } from '#core/api';
import type { CommandRequest } from '#core/device-model';
import { topicFault } from '#devices/registry';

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

export interface Device {
  readonly generationId: string;
  readonly topicProfile: TopicProfile | null;
}

export interface Inbox {
  readonly device: Device | undefined;
  readonly pending: readonly Pending[];
  /** The device has had these of the requests' message ids already. */
  readonly knownMessageIds: readonly string[];
  /** The sending group's last command to this device. One that failed unsent was never sent, and never will be. */
  readonly last:
    | {
        readonly body: Buffer;
        readonly topic?: string | null;
        readonly causedAtMs: number;
        readonly failedUnsent: boolean;
      }
    | undefined;
}

export type Refusal = 'not_found' | 'invalid' | 'too_large' | 'full';

export interface Admitted {
  readonly request: CommandRequest;
  readonly causedAtMs: number;
  readonly expiresAtMs: number;
  readonly key: string | null;
  readonly state: CommandState;
  readonly reason: string | null;
  readonly refusal?: Refusal;
}

const lockLeftMs = ({ lockedUntilMs }: Pending, nowMs: number) => (lockedUntilMs ?? nowMs) - nowMs;
const isInFlight = (command: Pending, nowMs: number) => lockLeftMs(command, nowMs) > 0;
const REPLACED = { state: 'replaced', reason: 'A later command has the same key.' } as const;
export const EXPIRED = { state: 'expired', reason: 'Its time to live ran out.' } as const;

/** Decides, in order, what becomes of each request and of the commands that were waiting. */
export function admit(
  inbox: Inbox,
  requests: readonly CommandRequest[],
  limits: QueueLimits,
  nowMs: number,
): { admitted: Admitted[]; settled: Settlement[] } {
  const inFlight = inbox.pending.filter((command) => isInFlight(command, nowMs));
  const expired = inbox.pending.filter((command) => !inFlight.includes(command) && command.expiresAtMs <= nowMs);
  const waiting = inbox.pending.filter((command) => !inFlight.includes(command) && !expired.includes(command));

  const admitted: Admitted[] = [];
  const messageIds = new Set<string | undefined>(inbox.knownMessageIds);
  let queue: (Pending | Admitted)[] = waiting;
  let last = inbox.last;
  for (const request of requests) {
    const {
      messageId,
      body,
      topic = null,
      key = null,
      minGapSeconds = 0,
      ttlSeconds = limits.commandTtlSeconds,
    } = request;
    const causedAtMs = request.cause?.arrivalMs ?? nowMs;
    const isRepeat =
      last !== undefined &&
      (last.body === body || last.body.equals(body)) &&
      (last.topic ?? null) === topic &&
      Math.abs(causedAtMs - last.causedAtMs) < minGapSeconds * 1000;
    if (messageIds.has(messageId) || (isRepeat && !last?.failedUnsent)) continue;

    const expiresAtMs = request.expiresAtMs ?? causedAtMs + ttlSeconds * 1000;
    const others = queue.filter((command) => key === null || command.key !== key);
    const failure =
      refuse(inbox, request, inFlight.length + others.length, limits) ?? (expiresAtMs <= nowMs ? EXPIRED : undefined);
    // One that never had a chance to go out holds back only its like.
    if (isRepeat && failure) continue;
    if (messageId !== undefined) messageIds.add(messageId);
    last = { body, topic, causedAtMs, failedUnsent: failure !== undefined };

    const command: Admitted = { request, key, causedAtMs, expiresAtMs, state: 'queued', reason: null, ...failure };
    admitted.push(command);
    if (!failure) queue = [...others, command];
  }

  const replaced = waiting.filter((command) => !queue.includes(command));
  return {
    admitted: admitted.map((command) =>
      command.state === 'queued' && !queue.includes(command) ? { ...command, ...REPLACED } : command,
    ),
    settled: [...expired.map(({ id }) => ({ id, ...EXPIRED })), ...replaced.map(({ id }) => ({ id, ...REPLACED }))],
  };
}

function refuse(
  { device }: Inbox,
  { deviceId, body, topic }: CommandRequest,
  waiting: number,
  { maxCommandBytes, maxPendingCommands }: QueueLimits,
): Pick<Admitted, 'state' | 'refusal' | 'reason'> | undefined {
  const as = (refusal: Refusal, reason: string) => ({ state: 'undeliverable', refusal, reason }) as const;
  if (!device) return as('not_found', `There is no device "${deviceId}".`);
  if (body.length > maxCommandBytes)
    return as('too_large', `The command has ${body.length} bytes, and the limit is ${maxCommandBytes}.`);
  const fault = topicFault(deviceId, device.topicProfile, topic ?? null);
  if (fault) return as('invalid', fault);
  if (waiting >= maxPendingCommands)
    return as('full', `The device has ${maxPendingCommands} commands pending, which is the limit.`);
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
      return { next: { kind: 'wait', ms: lockLeftMs(command, nowMs) }, settled };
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
