import type { CommandGrounds, CommandRequest } from '#core/device-model';

export type SettledState =
  'completed' | 'unconfirmed' | 'rejected' | 'expired' | 'replaced' | 'undeliverable' | 'purged';

export type CommandState = 'queued' | 'sent' | SettledState;

export interface CommandView {
  readonly messageId: string;
  readonly body?: unknown;
  readonly bodyBase64?: string;
  readonly state: CommandState;
  readonly reason: string | null;
  readonly key: string | null;
  readonly topic: string | null;
  readonly properties: Record<string, string>;
  readonly deliveries: number;
  /** The group that sent it, and the event that made it do so. */
  readonly consumerGroup: string | null;
  readonly cause: (NonNullable<CommandRequest['cause']> & CommandGrounds) | null;
  /** A processor or job sent it, and is gone. */
  readonly isSenderDeleted: boolean;
  readonly createdAt: Date;
  readonly expiresAt: Date;
  readonly settledAt: Date | null;
}
