import { StreamName } from '#core/base';

/** This is the stream that devices write to. */
export const TELEMETRY = 'telemetry';
/** This is what happens to devices: connections, lifecycle, twins and the outcomes of commands. */
export const HUB_EVENTS = 'hub-events';

/** This is what was published over MQTT on any topic but IoT Hub's, as it came. */
export const MQTT_MESSAGES = 'mqtt-messages';

const WRITERS = new Map([
  [TELEMETRY, 'Only devices write'],
  [HUB_EVENTS, 'Only the hub writes'],
  [MQTT_MESSAGES, 'Only a publish on an MQTT topic writes'],
]);

export const isBuiltIn = (stream: string): boolean => WRITERS.has(stream);

/** Their records carry an identity that the hub has checked. */
export const isKeyedByDevice = (stream: string): boolean => stream === TELEMETRY || stream === HUB_EVENTS;

export const onlyWriterOf = (stream: string): string => `${WRITERS.get(stream)} to ${stream}`;

export const OpenStream = StreamName.refine((name) => !isBuiltIn(name), {
  error: ({ input }) => onlyWriterOf(String(input)),
});
