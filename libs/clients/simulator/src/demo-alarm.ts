import type { HubClient } from '#core/api';
import { pause, plainText } from '#core/base';

export const DEMO_ALARM = 'demo-too-warm';
export const FIRST_LIMIT = 24;

/** The room warms up again and again, and never gets this far by itself. */
const LATER_LIMIT = 32;
const TAG = 'demoLimit';
const LOOK_EVERY_MS = 1000;

export const demoAlarmRule = (deviceId: string) => ({
  name: DEMO_ALARM,
  when: `Data > $twin.tags.${TAG}`,
  forSeconds: 3,
  devices: `deviceId IN ['${deviceId}']`,
  severity: 'minor',
});

export const setLimit = (hub: HubClient, deviceId: string, limit: number) =>
  hub.call('PATCH /twins/:identity', { identity: deviceId, body: { tags: { [TAG]: limit } } });

/** Says when the demo's alarm is raised and cleared. After the first, only a person can raise another. */
export async function followDemoAlarm(
  hub: HubClient,
  deviceId: string,
  say: (line: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const query = { rule: DEMO_ALARM, limit: 1 };
  let told: { id: number; isCleared: boolean } | undefined;
  let isRelaxed = false;

  async function look(): Promise<void> {
    const [alarm] = await hub.call('GET /api/alarms', { query, signal });
    // An alarm of the run before is no news.
    told ??= { id: alarm?.id ?? 0, isCleared: true };
    if (!alarm) return;
    if (alarm.id !== told.id) {
      told = { id: alarm.id, isCleared: false };
      say(`alarm raised: ${plainText(alarm.message)}`);
    }
    if (told.isCleared || alarm.state === 'active') return;
    if (!isRelaxed) await setLimit(hub, deviceId, LATER_LIMIT);
    told.isCleared = isRelaxed = true;
    say(`alarm cleared: see \`tidegate alarm show ${alarm.id}\`. The limit in the tag ${TAG} is now ${LATER_LIMIT}.`);
  }

  while (!signal.aborted) {
    // The simulated device reports an outage.
    await look().catch(() => {});
    await pause(LOOK_EVERY_MS, signal);
  }
}
