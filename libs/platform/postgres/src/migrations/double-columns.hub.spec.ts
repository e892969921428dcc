import { DataSource } from 'typeorm';
import { expect, test } from 'vitest';
import { querySql, range, typed } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { DoubleColumns1799719200000 } from './1799719200000-double-columns.js';

const hub = useSharedHub();
const POWER_QUERY = { accept: 'application/json;odata.metadata=minimal', 'odata-maxversion': '4.0' };
const PROPERTIES = [
  ...['Usual', 'Large', 'Small', 'Endless'].map((name) => typed(`${name} Decimal`)),
  typed('List Decimal[]'),
  typed('Parts IoTSchema[]', { properties: [typed('Mass Decimal')] }),
  ...range(250).map((n) => typed(`Filler${n} Boolean`)),
  typed('Late Decimal'),
];
const EVENT = `{"Usual":0.12345678901234567891,"Large":3.4e38,"Small":-1.17549435e-38,"Endless":-1e399,
  "List":[1,1e-40],"Parts":[{"Mass":8e28}],"Late":1e30}`;

async function typesOf({ name }) {
  const { text } = await hub.request('GET', '/odata/$metadata');
  const [entity] = new RegExp(`<EntityType Name="${name}">.*`).exec(text);
  const [, item] = /Tidegate\.(_Item\d+)/.exec(entity);
  const declared = entity + new RegExp(`<ComplexType Name="${item}">.*`).exec(text)[0];
  return [...declared.matchAll(/Name="(\w+)" Type="(?:Collection\()?Edm\.(Decimal|Double)/g)].map(
    ([, property, type]) => `${property} ${type}`,
  );
}

const DECIMALS = ['Usual', 'Large', 'Small', 'Endless', 'List', 'Late', 'Mass'].map((name) => `${name} Decimal`);
const DOUBLES = DECIMALS.map((words, place) => (place === 0 ? words : words.replace('Decimal', 'Double')));

async function filledSet() {
  const set = await hub.define(PROPERTIES);
  await set.post({ Usual: 1, Large: 9e27, Small: 1e-28, List: [1], Parts: [{ Mass: 2 }], Late: 3 });
  await set.caughtUp();
  expect(await typesOf(set)).toEqual(DECIMALS);
  await set.post(EVENT);
  await set.caughtUp();
  return set;
}

test("a column that holds what .NET's decimal cannot is a double, and is written so that .NET reads it", async () => {
  const set = await filledSet();
  expect(await typesOf(set)).toEqual(DOUBLES);
  const read = async (query, headers) =>
    (await hub.request('GET', `/odata/${set.name}?${query}`, undefined, headers)).text;
  const row = '$filter=Large gt 1e38&$select=Usual,Large,Small,Endless,List';
  expect(await read(row, POWER_QUERY)).toContain(
    `{"Usual":0.12345678901234567891,"Large":34${'0'.repeat(37)},"Small":-1.17549435e-38,"Endless":"-INF","List":[1,1e-40]}`,
  );
  expect(await read(row)).toContain(`"Small":-0.${'0'.repeat(37)}117549435,"Endless":-1${'0'.repeat(399)},`);
  expect(await read('$apply=aggregate(Small with min as Least,Endless with sum as Sum)', POWER_QUERY)).toContain(
    '{"Least":-1.17549435e-38,"Sum":"-INF"}',
  );
});

test('the migration finds such numbers among the rows that are stored', async () => {
  const set = await filledSet();
  const source = await new DataSource({ type: 'postgres', url: hub.status.databaseUrl }).initialize();
  await querySql(hub.status.databaseUrl, 'DELETE FROM double_columns');
  expect(await typesOf(set)).toEqual(DECIMALS);
  const migration = new DoubleColumns1799719200000();
  await source.transaction(async ({ queryRunner }) => {
    await queryRunner.query('DROP TABLE double_columns');
    await migration.up(queryRunner);
  });
  await source.destroy();
  expect(await typesOf(set)).toEqual(DOUBLES);
});
