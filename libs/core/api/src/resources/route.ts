import { z } from 'zod';
import { ResourceName } from '#core/base';
import { HUB_EVENTS, MQTT_MESSAGES, OpenStream, TELEMETRY } from '#core/events';
import { resourceKind } from './kind.js';
import { StartPointInput } from './start-point.js';

export const groupNameOf = (route: string): string => `route-${route}`;

export const NewRoute = z.strictObject({
  name: ResourceName.max(64 - groupNameOf('').length),
  source: z.enum([TELEMETRY, HUB_EVENTS, MQTT_MESSAGES]).default(TELEMETRY),
  condition: z.string().default('true'),
  target: OpenStream.describe('A stream or a definition.'),
  start: StartPointInput.default('latest').describe('Only a new route heeds it.'),
});
export type NewRoute = z.output<typeof NewRoute>;

export const RouteChange = NewRoute.partial({ name: true });
export type RouteChange = z.output<typeof RouteChange>;

export const ROUTE = resourceKind({
  name: 'route',
  section: 'routes',
  path: '/api/routes',
  schema: NewRoute,
  change: { method: 'PUT', schema: RouteChange },
  initial: ['start'],
  isConsumer: true,
  refersTo: {
    stream: ({ source, target }) => [
      { name: source, path: ['source'], how: 'reads' },
      { name: target, path: ['target'], how: 'writes to', isWeak: true },
    ],
  },
});
