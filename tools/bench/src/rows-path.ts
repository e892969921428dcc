import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import pg from 'pg';
import type { DefinitionView } from '#core/api';
import { itemAt, lastOf, sum } from '#core/base';
import { range, unique, type Hub } from '#testing';
import { alternate, perSecond, RATE, ratios, type Finding, type Options, type Sample } from './measure.js';
import { withPeak } from './usage.js';

const BATCH = 1000;
const REQUESTS_IN_FLIGHT = 4;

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

const bodyOf = (ids: readonly number[]) =>
  Buffer.from(JSON.stringify(ids.map((id) => Object.fromEntries(PROPERTIES.map(({ name, of }) => [name, of(id)])))));

const totalOf = (events: number) => (events * (events - 1)) / 2;

/** `fetch` copies each body several times, on the cores that the hub needs. */
async function post(hub: Hub, route: string, body: Buffer): Promise<void> {
  const request = http.request(hub.status.apiUrl + route, { method: 'POST', headers: hub.ownerHeaders }).end(body);
  const [response] = (await once(request, 'response')) as [http.IncomingMessage];
  assert.equal(response.statusCode, 202, await text(response));
}

/** Deals the bodies out to new data sets. The rate is from the first request to the last readable row. */
async function fill(hub: Hub, bodies: readonly Buffer[], events: number, dataSets = 1) {
  const properties = PROPERTIES.map(({ name, dataType }, index) => ({ name, dataType, indexed: index === 0 }));
  const names = range(dataSets).map(() => unique('Readings'));
  const groups: string[] = [];
  for (const name of names) {
    const definition = { name, dataSet: {}, timeProperty: 'At', properties };
    groups.push(...(await hub.post<DefinitionView>('/api/definitions', definition)).status.consumerGroups);
  }
  const waiting = bodies.entries();
  const send = async () => {
    for (const [index, body] of waiting) await post(hub, `/api/events/${names[index % dataSets]}`, body);
  };
  const rate = await perSecond(events, async () => {
    await Promise.all(range(REQUESTS_IN_FLIGHT).map(send));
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

function runOurs(hub: Hub, bodies: readonly Buffer[], events: number, dataSets?: number): Promise<Sample> {
  return withPeak([...hub.pids('ingestion-api'), ...hub.pids('dataset-store')], async () => {
    const { names, rate } = await fill(hub, bodies, events, dataSets);
    for (const name of names) await hub.call('DELETE', `/api/definitions/${name}`);
    return { [RATE]: rate };
  });
}

/** Keyed events from HTTP to readable rows. */
export async function measureRows(
  hub: Hub,
  { runs, scale, hasPeers, events = 400_000 * scale }: Options,
): Promise<Finding> {
  const batches = batchesOf(events);
  const bodies = batches.map(bodyOf);
  const arrays = batches.map((ids) => PROPERTIES.map(({ of }) => ids.map((id) => of(id))));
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

  const of = 'Tidegate';
  const to = 'Bare unnest upserts';
  const contenders = { [of]: () => runOurs(hub, bodies, events), [to]: hasPeers && bareUpserts };
  const figures = await alternate(contenders, runs).finally(() => client.end());
  return {
    title: `HTTP to readable keyed rows: ${events} events, ${BATCH} a request`,
    figures,
    outcomes: ratios(figures, { name: 'HTTP to rows, to bare upserts', of, to, target: { atLeast: 0.5 } }),
  };
}

/** The same events into many data sets, and into one. */
export async function measureDefinitions(hub: Hub, { runs, scale, events = 400_000 }: Options): Promise<Finding> {
  const bodies = batchesOf(events).map(bodyOf);
  const dataSets = 10 * scale;
  const of = `${dataSets} data sets`;
  const to = 'One data set';
  const figures = await alternate(
    { [of]: () => runOurs(hub, bodies, events, dataSets), [to]: () => runOurs(hub, bodies, events) },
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
  const [name] = (await fill(hub, batchesOf(events).map(bodyOf), events)).names;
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
