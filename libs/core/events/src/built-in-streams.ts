import { StreamName } from '#core/base';

/** This is the stream that devices write to. */
export const TELEMETRY = 'telemetry';
/** This is what happens to devices: connections, lifecycle, twins and the outcomes of commands. */
export const HUB_EVENTS = 'hub-events';

/** Their records are keyed by device, and carry an identity that the hub has checked. */
export const isBuiltIn = (stream: string): boolean => stream === TELEMETRY || stream === HUB_EVENTS;

export const onlyWriterOf = (stream: string): string =>
  stream === TELEMETRY ? 'Only devices write to telemetry' : `Only the hub writes to ${stream}`;

export const OpenStream = StreamName.refine((name) => !isBuiltIn(name), {
  error: ({ input }) => onlyWriterOf(String(input)),
});
