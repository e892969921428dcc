import type { StoredNotice } from './placeholders.js';

export const testNotice = (channel: string, at: Date): StoredNotice => ({
  notice: 'test',
  id: 0,
  rule: 'test-rule',
  deviceId: 'test-device',
  state: 'active',
  severity: 'warning',
  message: `This is a test of the channel "${channel}". Nothing is wrong.`,
  beganAt: at.toISOString(),
  raisedAt: at.toISOString(),
  clearedAt: null,
  cause: {},
  limit: null,
  peak: null,
  acknowledgedAt: null,
  acknowledgedBy: null,
  note: null,
  shelvedUntil: null,
  escalatedAt: null,
  gateway: null,
});
