import { useQuery } from '@tanstack/react-query';
import type { Inference } from '#core/definitions';
import { hub } from '../../api/client';
import { jsonOf } from '../../api/json';
import { wordsOf } from '../../api/remedies';

async function inferFrom(deviceId: string): Promise<Inference> {
  const query = { deviceId, last: 1000, limit: 50 };
  const events = await hub.call('GET /api/streams/:name/events', { name: 'telemetry', query });
  const samples = events.flatMap(({ body }) => (typeof body === 'object' && body !== null ? body : []));
  if (samples.length === 0) throw new Error(`No recent event of ${deviceId} is JSON.`);
  return hub.call('POST /api/definitions/infer', { body: new Blob([jsonOf(samples)], { type: 'application/json' }) });
}

/** Proposes properties from a device's latest events, or else says why it cannot. */
export const useDeviceSample = (deviceId: string) =>
  useQuery({
    queryKey: ['sample', deviceId],
    queryFn: () =>
      inferFrom(deviceId).catch((error: Error): Inference => ({
        properties: [],
        zoneless: [],
        notes: [`${wordsOf(error)} Import a sample instead.`],
      })),
    staleTime: Infinity,
  });
