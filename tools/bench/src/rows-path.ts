import assert from 'node:assert/strict';
import pg from 'pg';
import type { DefinitionView } from '#core/api';
import { itemAt, lastOf, sum } from '#core/base';
import { TELEMETRY } from '#core/events';
import { range, unique, type Hub } from '#testing';
import { register } from './fleet.js';
import { exchange, sendAll } from './http.js';
import { Publisher } from './load.js';
import { alternate, perSecond, RATE, ratios, type Finding, type Options, type Sample } from './measure.js';
import { withPeak } from './usage.js';

const BATCH = 1000;
const DEVICES = 100;
const MESSAGES_IN_FLIGHT = 20;

/** The first is the key. */
const PROPERTIES = [
  { name: 'Id', dataType: 'Long', sql: 'bigint', of: (id: number) => id },
  { name: 'Sensor', dataType: 'String', sql: 'text', of: (id: number) => `sensor-${id % 1000}` },
  {
    name: 'At',
    dataType: 'DateTime',
    sql: 'timestamptz',
    of: (id: number) => new Date(1.8e12 + id * 10).toISOString(),
  },
  { name: 'Temperature', dataType: 'Decimal', sql: 'numeric', of: (id: number) => (id % 400) / 10 },
  { name: 'Humidity', dataType: 'Decimal', sql: 'numeric', of: (id: number) => (id % 10_000) / 100 },
  { name: 'Battery', dataType: 'Integer', sql: 'integer', of: (id: number) => id % 100 },
  { name: 'Ok', dataType: 'Boolean', sql: 'boolean', of: (id: number) => id % 7 > 0 },
  { name: 'Site', dataType: 'String', sql: 'text', of: (id: number) => `Hall ${id % 12}` },
];

const batchesOf = (events: number) =>
  range(Math.ceil(events / BATCH)).map((batch) =>
    range(Math.min(BATCH, events - batch * BATCH)).map((index) => batch * BATCH + index),
  );

/** This is how an event holds the properties. */
interface Shape {
  readonly properties: readonly object[];
  readonly timeProperty: string;
  readonly eventOf: (id: number) => object;
}

function flatShape(properties: typeof PROPERTIES): Shape {
  return {
    properties: properties.map(({ name, dataType }) => ({ name, dataType, indexed: name === 'Id' })),
    timeProperty: 'At',
    eventOf: (id) => Object.fromEntries(properties.map(({ name, of }) => [name, of(id)])),
  };
}

function withGroup(outer: Shape, name: string, { properties, eventOf }: Shape): Shape {
  return {
    ...outer,
    properties: [...outer.properties, { name, dataType: 'IoTSchema', properties }],
    eventOf: (id) => ({ ...outer.eventOf(id), [name]: eventOf(id) }),
  };
}

const FLAT = flatShape(PROPERTIES);
const NESTED = withGroup(
  flatShape(PROPERTIES.slice(0, 3)),
  'Climate',
  withGroup(flatShape(PROPERTIES.slice(3, 5)), 'Device', flatShape(PROPERTIES.slice(5))),
);

const totalOf = (events: number) => (events * (events - 1)) / 2;

/** This is one way to bring events to data sets. */
interface Sender {
  readonly events: number;
  /** These are the members of its definitions. */
  readonly terms: object;
  /** This is the service that takes the events in. */
  readonly service: string;
  /** Gets ready for the data sets of these names, and gives what is timed. */
  prepare(names: readonly string[]): Promise<() => Promise<unknown>>;
}

/** Deals the batches out to the data sets. */
function byHttp(hub: Hub, events: number, { eventOf, ...terms } = FLAT): Sender {
  const bodies = batchesOf(events).map((ids) => Buffer.from(JSON.stringify(ids.map(eventOf))));
  const post = (name: string, body: Buffer) =>
    exchange(`${hub.status.apiUrl}/api/events/${name}`, hub.ownerHeaders, body);
  return {
    events,
    terms,
    service: 'ingestion-api',
    prepare: async (names) => () =>
      sendAll(bodies.entries(), ([index, body]) => post(itemAt(names, index % names.length), body)),
  };
}

/** Devices send one event a message, and the data set has a feed. */
async function byMqtt(hub: Hub, events: number, { eventOf, ...terms } = FLAT): Promise<Sender> {
  const logins = (await register(hub, DEVICES, unique('s'))).map((login, device) => ({
    ...login,
    payloads: range(Math.ceil((events - device) / DEVICES)).map((turn) =>
      JSON.stringify(eventOf(turn * DEVICES + device)),
    ),
  }));
  return {
    events,
    terms: { ...terms, feeds: [{ stream: TELEMETRY, start: 'latest' }] },
    service: 'device-gateway',
    async prepare() {
      const publishers = await Publisher.connectAll({ port: hub.status.ports.mqtt }, logins, MESSAGES_IN_FLIGHT);
      return () =>
        Promise.all(
          publishers.map(async (publisher, device) => {
            publisher.publish(itemAt(logins, device).payloads.length);
            await publisher.acknowledged();
            await publisher.close();
          }),
        );
    },
  };
}

/** Fills new data sets. The rate is from the first event sent to the last readable row. */
async function fill(hub: Hub, sender: Sender, dataSets = 1) {
  const { events, terms } = sender;
  const names = range(dataSets).map(() => unique('Readings'));
  const groups: string[] = [];
  for (const name of names)
    groups.push(
      ...(await hub.post<DefinitionView>('/api/definitions', { name, dataSet: {}, ...terms })).status.consumerGroups,
    );
  const send = await sender.prepare(names);
  const rate = await perSecond(events, async () => {
    await send();
    for (const group of groups) await hub.caughtUp(group);
  });
  const totals: { Rows: number; Sum: number }[] = [];
  for (const name of names)
    totals.push(
      ...(await hub.get<{ value: typeof totals }>(`/odata/${name}?$apply=aggregate($count as Rows,Id with sum as Sum)`))
        .value,
    );
  assert.deepEqual(
    [sum(totals.map(({ Rows }) => Rows)), sum(totals.map(({ Sum }) => Sum))],
    [events, totalOf(events)],
    'The rows are not each event once.',
  );
  return { names, rate };
}

function runOurs(hub: Hub, sender: Sender, dataSets?: number): Promise<Sample> {
  return withPeak([...hub.pids(sender.service), ...hub.pids('dataset-store')], async () => {
    const { names, rate } = await fill(hub, sender, dataSets);
    for (const name of names) await hub.call('DELETE', `/api/definitions/${name}`);
    return { [RATE]: rate };
  });
}

/** Keyed events from HTTP and MQTT to readable rows. */
export async function measureRows(
  hub: Hub,
  { runs, scale, hasPeers, events = 400_000 * scale }: Options,
): Promise<Finding> {
  const arrays = batchesOf(events).map((ids) => PROPERTIES.map(({ of }) => ids.map((id) => of(id))));
  const client = new pg.Client(hub.status.databaseUrl);
  await client.connect();

  async function bareUpserts(): Promise<Sample> {
    await client.query(`CREATE TABLE bare (${PROPERTIES.map(({ name, sql }) => `${name} ${sql}`).join()}, PRIMARY KEY (Id));
                        CREATE INDEX ON bare (At)`);
    const upsert = `INSERT INTO bare SELECT * FROM unnest(${PROPERTIES.map(({ sql }, index) => `$${index + 1}::${sql}[]`).join()})
                    ON CONFLICT (Id) DO UPDATE SET ${PROPERTIES.slice(1)
                      .map(({ name }) => `${name} = excluded.${name}`)
                      .join()}`;
    const rate = await perSecond(events, async () => {
      for (const columns of arrays) await client.query(upsert, columns);
    });
    assert.equal(Number((await client.query<{ count: string }>('SELECT count(*) FROM bare')).rows[0]?.count), events);
    await client.query('DROP TABLE bare');
    return { [RATE]: rate };
  }

  const ways = [
    { of: 'Tidegate', what: 'HTTP to rows', sender: byHttp(hub, events) },
    { of: 'Tidegate, nested events', what: 'HTTP to rows of nested events', sender: byHttp(hub, events, NESTED) },
    { of: 'Tidegate, MQTT through a feed', what: 'MQTT to rows', sender: await byMqtt(hub, events) },
  ];
  const to = 'Bare unnest upserts';
  const ours = Object.fromEntries(ways.map(({ of, sender }) => [of, () => runOurs(hub, sender)]));
  const figures = await alternate({ ...ours, [to]: hasPeers && bareUpserts }, runs).finally(() => client.end());
  return {
    title: `To readable keyed rows: ${events} events, ${BATCH} a request or one a message`,
    figures,
    outcomes: ratios(
      figures,
      ...ways.map(({ of, what }) => ({ name: `${what}, to bare upserts`, of, to, target: { atLeast: 0.8 } })),
    ),
  };
}

/** The same events into many data sets, and into one. */
export async function measureDefinitions(hub: Hub, { runs, scale, events = 400_000 }: Options): Promise<Finding> {
  const sender = byHttp(hub, events);
  const dataSets = 10 * scale;
  const of = `${dataSets} data sets`;
  const to = 'One data set';
  const figures = await alternate(
    { [of]: () => runOurs(hub, sender, dataSets), [to]: () => runOurs(hub, sender) },
    runs,
  );
  return {
    title: `Many definitions at once: ${events} events in all`,
    figures,
    outcomes: ratios(figures, { name: `HTTP to rows, ${dataSets} data sets to one`, of, to }),
  };
}

/** Reads a large data set to its end, and then times its first and last pages. */
export async function measureReading(hub: Hub, { runs, scale, events = 1_000_000 * scale }: Options): Promise<Finding> {
  const [name] = (await fill(hub, byHttp(hub, events))).names;
  const pages: { address: string; rows: number }[] = [];
  let total = 0;
  for (let address: string | undefined = `/odata/${name}`; address;) {
    const page: { value: { Id: number }[]; '@odata.nextLink'?: string } = await hub.get(address);
    pages.push({ address, rows: page.value.length });
    for (const { Id } of page.value) total += Id;
    address = page['@odata.nextLink']?.slice(hub.status.apiUrl.length);
  }
  assert.equal(total, totalOf(events), 'The pages do not hold each row once.');

  const of = 'The last page';
  const to = 'The first page';
  const unit = 'rows a second';
  const timed =
    ({ address, rows }: (typeof pages)[number]) =>
    () =>
      withPeak(hub.pids('dataset-store'), async () => ({ [unit]: await perSecond(rows, () => hub.get(address)) }));
  const figures = await alternate({ [of]: timed(lastOf(pages)), [to]: timed(itemAt(pages, 0)) }, runs);
  return {
    title: `Reading through OData: ${events} rows in ${pages.length} pages`,
    figures,
    outcomes: ratios(figures, { name: "OData's last page, to its first", of, to, unit }),
  };
}
