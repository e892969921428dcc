import { z } from 'zod';
import { DeviceId } from '#core/api';
import { Members } from '#core/device-model';
import { decodeHeaders, deviceHeaders, encodeBody, encodeHeaders, RecordView, TELEMETRY } from '#core/events';

const Properties = z.record(z.string(), z.string().nullable()).default({});

const Sample = z.object({
  deviceId: DeviceId.default('sample'),
  moduleId: DeviceId.optional(),
  body: z.unknown().optional().describe('A string is its text, and anything else is JSON.'),
  properties: Properties,
  systemProperties: Properties.describe('By the names of their headers, such as content-type.'),
  enqueuedTime: z.iso.datetime({ offset: true }).optional(),
});

export const Trial = z.strictObject({
  condition: z.string(),
  message: Sample.prefault({}).describe('An event as the API lists it will do.'),
  twin: Members.optional().describe("Defaults to the twin of the message's device."),
});
export type Trial = z.output<typeof Trial>;

export function recordOf(sample: Trial['message']): RecordView {
  const { body = '', properties, systemProperties, enqueuedTime } = sample;
  const own = deviceHeaders({ ...sample, generationId: '0' }, { system: {}, application: Object.entries(properties) });
  const headers = encodeHeaders([...new Map([...decodeHeaders(own), ...Object.entries(systemProperties)])]);
  const arrivalMs = enqueuedTime ? Date.parse(enqueuedTime) : Date.now();
  return RecordView.of({
    stream: TELEMETRY,
    partition: 0,
    offset: 0,
    key: null,
    headers,
    body: encodeBody(body).body,
    arrivalMs,
  });
}
