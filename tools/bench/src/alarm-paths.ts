// What alarm rules cost: for each event, for each timer, and when they are tried on the past.
import assert from 'node:assert/strict';
import type { AlarmCounts, AlarmRuleView, BacktestResult } from '#core/api';
import { lastOf, sum } from '#core/base';
import { deviceHeaders, TELEMETRY } from '#core/events';
import { eventually, querySql, range, typed } from '#testing';
import { costOf, runOurs, Task } from './backlog.js';
import { addDevices } from './fleet.js';
import {
  alternate,
  CPU,
  figuresOf,
  limited,
  PEAK,
  ratios,
  secondsFor,
  type Finding,
  type Options,
  type Sample,
} from './measure.js';
import { Readings } from './readings.js';
import { suite } from './suite.js';
import { peakMb } from './usage.js';
import { Week, WEEK_PROPERTIES } from './week.js';
import { WorkloadHub } from './workload-hub.js';
import { WORKLOADS } from './workloads.js';

const GROUP = 'alarms-telemetry';
const FOR_SECONDS = 5;

const addRules = ({ hub }: WorkloadHub, alarmRules: readonly object[]) =>
  hub.post('/api/apply', { file: { alarmRules }, prune: true });

const untilActive = ({ hub }: WorkloadHub, count: number) =>
  eventually(async () => assert.equal((await hub.get<AlarmCounts>('/api/alarms/counts')).active, count), 120);

/** A rule watches only from its creation on, so its group is put back to the start of the log behind the API's back. */
const REWIND = `
  UPDATE consumer_groups SET spec = spec::jsonb || jsonb_build_object('rules', (
    SELECT json_agg(rule || '{"sinceMs":0}') FROM jsonb_array_elements(spec::jsonb->'rules') rule)) WHERE name = '${GROUP}';
  UPDATE tasks SET epoch = epoch + 1, owner = NULL, positions = jsonb_build_array(positions::jsonb->0 || '{"offset":0,"liveFrom":0}')
  WHERE group_id = (SELECT id FROM consumer_groups WHERE name = '${GROUP}');
  NOTIFY leases`;

async function measureRules(site: WorkloadHub, { runs }: Options): Promise<Finding> {
  const { hub, readings } = site;
  await site.fill();
  // Each limit lies between the usual readings and the high ones. In the silence after the log, all that end high are raised.
  const endHigh = sum([...readings.byDevice()].map((own) => Number(lastOf(own).temperature > 24)));
  async function run(count: number): Promise<Sample> {
    const rules = range(count).map((n) => ({
      name: `rule-${n}`,
      when: `data.temperature > ${23 + n / 25}`,
      forSeconds: FOR_SECONDS,
    }));
    await addRules(site, rules);
    const sample = await costOf(
      readings.count,
      () => hub.pids('processor'),
      async () => {
        await querySql(hub.status.databaseUrl, REWIND);
        await site.untilLag({ name: GROUP, section: 'processors' }, 0);
      },
    );
    await untilActive(site, count * endHigh);
    await addRules(site, []);
    return sample;
  }
  const task = new Task(WORKLOADS.filter, readings);
  const figures = await alternate(
    { 'One rule': () => run(1), '20 rules': () => run(20), 'The job `filter`': () => runOurs(site, [task]) },
    runs,
  );
  return {
    title: `Alarm rules on ${readings.count} events of ${readings.devices} devices`,
    figures,
    outcomes: ratios(
      figures,
      { name: 'An alarm rule, to a simple job', of: 'One rule', to: 'The job `filter`', target: { atLeast: 1 } },
      { name: 'CPU time, 20 alarm rules to one', of: '20 rules', to: 'One rule', unit: CPU, target: { atMost: 3 } },
    ),
  };
}

const recordOf = (deviceId: string, body: object) => ({
  key: Buffer.from(deviceId),
  headers: deviceHeaders({ deviceId, generationId: '1' }, { system: {}, application: [] }),
  body: Buffer.from(JSON.stringify(body)),
});

async function measureTimers(site: WorkloadHub, { runs, scale }: Options): Promise<Finding> {
  const { hub } = site;
  const ids = await addDevices(hub, 100_000 * scale, 'freezer');
  const burst = ids.slice(0, ids.length / 10);
  const send = (senders: readonly string[], body: object) =>
    site.append(
      TELEMETRY,
      senders.map((id) => recordOf(id, body)),
    );
  await addRules(site, [
    { name: 'warm', when: 'Temp > -18', forSeconds: 3600 },
    { name: 'silent', silentSeconds: 3600 },
    { name: 'open', when: 'Door = 1', forSeconds: FOR_SECONDS },
  ]);
  const samples: Sample[] = [];
  for (const run of range(runs)) {
    await send(ids, { Temp: run, Door: 0 });
    await site.untilLag({ name: GROUP, section: 'processors' }, 0);
    await untilActive(site, 0);
    const dueMs = performance.now() + 1000 * FOR_SECONDS;
    await send(burst, { Door: 1 });
    await untilActive(site, burst.length);
    samples.push({ s: (performance.now() - dueMs) / 1000, [PEAK]: peakMb(hub.pids('processor')) });
  }
  assert.equal((await hub.get<AlarmRuleView>('/api/alarm-rules/open')).activeAlarms, burst.length);
  await addRules(site, []);
  const of = `${burst.length.toLocaleString('en')} alarms at once`;
  const figures = figuresOf(of, samples);
  return {
    title: `${ids.length} devices with two running timers each`,
    figures,
    outcomes: [
      limited(figures, { name: 'Raising a tenth of a fleet at once', of, unit: 's', sign: ' s', atMost: 5 * scale }),
      limited(figures, { name: "A worker with that fleet's timers", of, unit: PEAK, sign: ' MB', atMost: 512 * scale }),
    ],
  };
}

async function measureTrial(site: WorkloadHub, { runs, scale }: Options): Promise<Finding> {
  const { hub } = site;
  const week = new Week(100 * scale);
  const definition = await hub.define(
    WEEK_PROPERTIES.map((words) => typed(words)),
    { timeProperty: 'time', feeds: [{ stream: TELEMETRY, start: 'latest' }] },
  );
  await definition.caughtUp();
  const from = new Date();
  await site.write(TELEMETRY, week);
  for (const name of definition.view.status.consumerGroups) await site.untilLag({ name, section: 'processors' }, 0);
  const trial = (request: object) => async () => ({
    s: await secondsFor(async () => {
      const { alarmCount, events } = await hub.post<BacktestResult>('/api/alarm-rules/backtest', request);
      assert.deepEqual([alarmCount, events], [7 * week.devices, week.count]);
    }),
  });
  const when = 'temperature > 40';
  const figures = await alternate(
    {
      'From the stream': trial({ rule: { when }, from }),
      'From a data set': trial({
        rule: { when, forSeconds: 600 },
        dataSet: definition.name,
        from: 'earliest',
      }),
    },
    runs,
  );
  // Its feed would take CPU time from the next path.
  await hub.call('DELETE', definition.route);
  return {
    title: `A rule tried on a week of ${week.devices} devices at one reading a minute`,
    figures,
    outcomes: ['From the stream', 'From a data set'].map((of) =>
      limited(figures, {
        name: `A rule tried on a week, ${of.toLowerCase()}`,
        of,
        unit: 's',
        sign: ' s',
        atMost: 5 * scale,
      }),
    ),
  };
}

export const ALARM_PATHS = suite(
  ({ events = 3_000_000, scale }) => WorkloadHub.start(new Readings({ count: events, devices: 1000 * scale }), 1),
  (site) => site.close(),
  { 'alarm-rules': measureRules, 'alarm-trial': measureTrial, 'alarm-timers': measureTimers },
);
