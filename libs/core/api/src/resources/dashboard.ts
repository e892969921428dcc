import { z } from 'zod';
import { ResourceName } from '#core/base';
import { MAX_RELAYS, Topic } from '#core/device-model';
import { MAX_PANEL_DEVICES, sourcesOf } from './dashboard-sources.js';
import { resourceKind, secretsIn } from './kind.js';
import { matcherOf } from './secrets.js';

const text = (most: number) =>
  z
    .string()
    .min(1)
    .max(most)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'Expected no control characters');

const FIELD = 'a definition and one of its columns, such as Readings.Temp';
const Field = text(256)
  .normalize()
  .regex(/^[^.]+\.[^.]+$/, `Expected ${FIELD}`);

const Devices = z
  .union([z.literal('all'), z.array(text(128)).min(1).max(MAX_PANEL_DEVICES)], {
    error: 'Expected a list of ids, such as [freezer-1], or all',
  })
  .describe("Without it, the dashboard's variable decides.");

const Range = z
  .string()
  .regex(/^([1-9]\d{0,2}[mhdw]|[1-9]\d?y|all)$/, 'Expected a length of time such as 15m, 24h, 7d, 4w or 1y, or all');

const StaleSeconds = z
  .number()
  .positive()
  .max(366 * 86_400);

const PanelSource = z.strictObject({
  field: Field,
  label: text(80).optional(),
  devices: Devices.optional(),
  filter: text(2000).optional().describe("An OData condition on the data set's rows, such as Sensor eq 'top'."),
  by: z.array(text(128)).max(8).optional().describe('The columns that tell its lines apart. By default, the series.'),
  axis: z.enum(['left', 'right']).optional(),
});

const Source = z.union([Field, PanelSource], { error: `Expected ${FIELD}` });
const Sources = z.union([Field, PanelSource, z.array(Source).min(1).max(12)], {
  error: `Expected ${FIELD}, or a list of them`,
});

const FRAME = {
  title: text(120).optional(),
  width: z.enum(['quarter', 'third', 'half', 'two-thirds', 'three-quarters', 'full']).optional(),
};
const OF_DEVICES = { ...FRAME, devices: Devices.optional() };
const OF_THE_PAST = { range: Range.optional().describe("It takes the place of the dashboard's range.") };
const FIGURES = {
  unit: text(16).optional(),
  decimals: z.int().min(0).max(12).optional(),
  staleSeconds: StaleSeconds.optional(),
};

const isScale = ({ min = -Infinity, max = Infinity }: { min?: number; max?: number }) => min < max;
const SCALE_FAULT = { path: ['max'], error: 'Expected more than min' };

const panel = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.strictObject({ type: z.literal(type), ...shape });

const DashboardPanel = z.discriminatedUnion(
  'type',
  [
    panel('trend', {
      of: Sources,
      ...OF_DEVICES,
      ...OF_THE_PAST,
      unit: FIGURES.unit,
      min: z.number().optional(),
      max: z.number().optional(),
    }).refine(isScale, SCALE_FAULT),
    panel('value', { of: Source, ...OF_DEVICES, ...OF_THE_PAST, ...FIGURES }),
    panel('gauge', { of: Source, ...OF_DEVICES, ...FIGURES, min: z.number(), max: z.number() }).refine(
      isScale,
      SCALE_FAULT,
    ),
    panel('timeline', { of: Sources, ...OF_DEVICES, ...OF_THE_PAST }),
    panel('table', { of: Sources, ...OF_DEVICES, decimals: FIGURES.decimals, staleSeconds: FIGURES.staleSeconds }),
    panel('alarms', { ...OF_DEVICES, ...OF_THE_PAST }),
    panel('switch', {
      ...FRAME,
      device: text(128).optional().describe("Without it, the device of the dashboard's variable."),
      relay: z.int().min(1).max(MAX_RELAYS).optional().describe('Of a Tasmota or Shelly device. 1 by default.'),
      commands: z
        .strictObject({
          reported: text(256).describe("The twin's reported property that has its state, such as fan."),
          switchOn: text(1000),
          switchOff: text(1000),
          topic: Topic.optional().describe('For a device with a topic profile.'),
        })
        .optional()
        .describe('For any other device, in place of a relay.'),
    }).refine(({ relay, commands }) => !relay || !commands, {
      path: ['relay'],
      error: 'Expected either a relay or commands',
    }),
  ],
  { error: 'Expected a panel whose type is trend, value, gauge, timeline, table, alarms or switch' },
);
export type DashboardPanel = z.output<typeof DashboardPanel>;

const SECRET_TAG = matcherOf(secretsIn('tags'));

export const NewDashboard = z.strictObject({
  name: ResourceName,
  title: text(120).optional(),
  range: Range.default('24h'),
  variable: text(256)
    .regex(/^(device|tags(\.[^.]+)+)$/, 'Expected device, or a tag such as tags.site')
    .refine((variable) => !SECRET_TAG.test(variable), 'Its name marks this tag as a secret, which no viewer may see')
    .optional()
    .describe('What a viewer chooses: a device, or the value of a tag.'),
  staleSeconds: StaleSeconds.default(900).describe('A last value that is older shows as stale.'),
  panels: z.array(DashboardPanel).max(48).default([]),
});
export type NewDashboard = z.output<typeof NewDashboard>;

export const DashboardChange = NewDashboard.partial({ name: true });
export type DashboardChange = z.output<typeof DashboardChange>;

/** This is one value of a dashboard's tag. */
export interface TagChoice {
  readonly value: string;
  /** These are the first of the devices that have it. */
  readonly devices: readonly string[];
  readonly deviceCount: number;
}

export const DASHBOARD = resourceKind({
  name: 'dashboard',
  section: 'dashboards',
  path: '/api/dashboards',
  schema: NewDashboard,
  change: { method: 'PUT', schema: DashboardChange },
  readers: ['DataRead', 'Manage'],
  unshown: ['panels'],
  refersTo: {
    stream: ({ panels }) =>
      panels.flatMap((each, index) =>
        sourcesOf(each).map(({ definition, path }) => ({
          name: definition,
          path: ['panels', index, ...path],
          how: 'shows',
          isWeak: true,
        })),
      ),
  },
});
