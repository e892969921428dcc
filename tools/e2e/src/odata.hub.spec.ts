import http from 'node:http';
import { json } from 'node:stream/consumers';
import odataQuery from 'odata-query';
import { beforeEach, expect, test } from 'vitest';
import { parseConnectionString } from '#core/credentials';
import { eventually, querySql, range, typed } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const get = (query, headers) => hub.request('GET', `/odata/${set.name}${query}`, undefined, headers);

let set;
beforeEach(async () => {
  const properties = [
    'Id Integer indexed',
    'Name String',
    'Value Decimal',
    'Big Long',
    'At DateTime',
    'Day Date',
    'Tags String[]',
  ];
  set = await hub.define(
    properties.map((words) => typed(words)),
    { partitions: 1 },
  );
  await set.post([
    {
      Id: 1,
      Name: "Köln's",
      Value: 1.5,
      Big: 7,
      At: '2026-03-01T10:00:00.000001Z',
      Day: '2026-03-01',
      Tags: ['a', 'b'],
    },
    { Id: 2, Name: '=1+1', Value: -3, At: '2026-03-02T23:30:00Z', Tags: ['b'] },
    { Id: 3, Name: '=1+1' },
  ]);
  await set.caughtUp();
});

test('filters as real clients write them', async () => {
  const built = (filter) => odataQuery({ filter }).slice(1);
  for (const [query, ids] of [
    [built({ Name: { contains: "ln's" }, Id: { in: [1, 2] } }), [1]],
    [built({ not: { Value: { gt: 0 } } }), [2, 3]],
    [built({ At: { ge: new Date('2026-03-02') } }), [2]],
    [built({ Tags: { any: { '': 'a' } } }), [1]],
    ['%24filter=At+ge+2026-03-01T00%3A00%3A00Z+and+At+le+2026-03-01T10%3A00%3A00Z&%24select=Id%2CAt%2CId', []],
    ['$filter=At eq 2026-03-01T11:00:00.000001+01:00', [1]],
    ["$filter=toupper(Name) eq 'KÖLN''S' and substring(Name,1,2) eq 'öl' and indexof(Name,'l') eq 2", [1]],
    ['$filter=date(At) eq 2026-03-02 and hour(At) eq 23 or Day lt At', [1, 2]],
    ["$filter=At sub duration'PT13H31M' lt 2026-03-02T10:00:00Z and At lt now() add duration'P9999D'", [1, 2]],
    ['$filter=time(At) ge 10:01:00', [2]],
    ['$filter=time(At) in (10:00:00.000001,23:30)&$orderby=time(At) desc', [2, 1]],
    ['$filter=fractionalseconds(At) eq 0.000001 and totaloffsetminutes(At) eq 0', [1]],
    ["$filter=At sub Day gt duration'PT10H' and totalseconds(At sub Day) lt 36001", [1]],
    ["$filter=At add duration'-P1DT0.5S' eq 2026-03-01T23:29:59.5Z", [2]],
    ['$filter=At gt mindatetime() and At lt maxdatetime()', [1, 2]],
    ['$filter=Id div 2 eq 1 and Id divby 2 eq 1.5M and -Id mod 2 eq -1', [3]],
    ['$filter=Id sub 1 sub 2 mul 3 eq -5', [2]],
    ['$filter=Value add null eq null and null div Id ne 1', [1, 2, 3]],
    ["$filter=Tags/$count eq 0 or Tags/all(t: t eq 'b')", [2, 3]],
    ["$filter=Name eq 'a%00'", []],
  ]) {
    expect([query, (await set.read(query)).map(({ Id }) => Id)]).toEqual([query, ids]);
  }
});

test('a computed time outside the years 1 to 9999 is well formed', async () => {
  // The calendar repeats every 146,097 days, which are 400 years.
  const [later, earlier] = [`At add duration'P${20 * 146_097}D'`, `At sub duration'P${10 * 146_097}D'`];
  const computed = `compute(${later} as Later,${earlier} as Earlier,date(${earlier}) as First)`;
  expect(await set.read(`$apply=filter(Id eq 2)/${computed}&$select=Later,Earlier,First`)).toEqual([
    { Later: '10026-03-02T23:30:00Z', Earlier: '-1974-03-02T23:30:00Z', First: '-1974-03-02' },
  ]);
});

test('$apply groups, aggregates and pages', async () => {
  const byName = odataQuery({
    transform: [
      { filter: { Id: { gt: 0 } } },
      { groupBy: { properties: ['Name'], transform: { aggregate: { Value: { with: 'average', as: 'Mean' } } } } },
    ],
  });
  expect(await set.read(byName.slice(1), { prefer: 'odata.maxpagesize=1' })).toEqual([
    { Name: '=1+1', Mean: -3 },
    { Name: "Köln's", Mean: 1.5 },
  ]);
  expect(
    await set.read(
      '$apply=compute(date(At) as On)/groupby((On),aggregate($count as N))&$filter=On ne null&$orderby=On desc',
    ),
  ).toEqual([
    { On: '2026-03-02', N: 1 },
    { On: '2026-03-01', N: 1 },
  ]);
  expect(
    await set.read(
      '$apply=aggregate(Name with countdistinct as Names,At with max as Last,Value mul 2 with sum as Sum)',
    ),
  ).toEqual([{ Names: 2, Last: '2026-03-02T23:30:00Z', Sum: -3 }]);
});

test('counts, one row, long queries and quoted numbers', async () => {
  expect((await get('/$count?$filter=Id gt 1')).text).toBe('2');
  expect((await get('?$count=true&$top=1&$skip=1&$select=Id')).json).toEqual({
    '@odata.context': `${hub.status.apiUrl}/odata/$metadata#${set.name}(Id)`,
    '@odata.count': 3,
    value: [{ Id: 2 }],
  });
  const [{ _Id }] = await set.read('$filter=Id eq 2');
  expect((await get(`(${_Id})`)).json).toMatchObject({ '@odata.context': expect.stringMatching(/\$entity$/), Id: 2 });
  expect((await get('(99)')).status).toBe(404);
  expect(
    (
      await hub.request('POST', `/odata/${set.name}/$query`, '$filter=Id eq 3&$select=Id', {
        'content-type': 'text/plain',
      })
    ).json.value,
  ).toEqual([{ Id: 3 }]);
  const quoted = await get('?$top=1&$count=true&$select=Id,Value,Big', {
    accept: 'application/json;IEEE754Compatible=true',
  });
  expect([quoted.headers.get('content-type'), quoted.json]).toMatchObject([
    expect.stringContaining('IEEE754Compatible=true'),
    { '@odata.count': '3', value: [{ Id: 1, Value: '1.5', Big: '7' }] },
  ]);
});

test("faults have OData's shape and name the cause", async () => {
  for (const [query, status, message] of [
    ['?$filter=Id div 0 eq 1', 400, /division by zero/],
    [`?$filter=Name eq '${'ü'.repeat(4100)}'`, 413, /8192 bytes/],
    [`?$skiptoken=${btoa('{"position":1,"after":["x"]}')}`, 400, /cannot be computed/],
    ['x', 404, /Did you mean/],
    ['/Name', 404, /only \$count/],
  ]) {
    const answer = await get(query);
    expect([answer.status, answer.headers.get('odata-version'), answer.json.error.message]).toEqual([
      status,
      '4.0',
      expect.stringMatching(message),
    ]);
  }
});

test('$metadata declares what clients need, with or without a slash', async () => {
  const { text, headers } = await hub.request('GET', '/odata/%24metadata/');
  expect([headers.get('content-type'), headers.get('odata-version')]).toEqual([expect.stringContaining('xml'), '4.0']);
  const type = new RegExp(`<EntityType Name="${set.name}">.*`).exec(text)[0];
  for (const part of [
    '<PropertyRef Name="_Id"/>',
    '"Edm.Int64" Nullable="false"',
    'Scale="variable"',
    'Precision="6"',
    'Collection(Edm.String)',
  ]) {
    expect(type).toContain(part);
  }
});

test('a next link has the origin that the client used', async () => {
  const auth = `iothubowner:${parseConnectionString(hub.status.ownerConnectionString).SharedAccessKey}`;
  const headers = { host: 'hub.example.com:8080', prefer: 'odata.maxpagesize=2' };
  const page = await json(
    await new Promise((resolve) => http.get(`${hub.status.apiUrl}/odata/${set.name}`, { auth, headers }, resolve)),
  );
  expect(page['@odata.nextLink']).toMatch(`http://hub.example.com:8080/odata/${set.name}?$skiptoken=`);
});

test('paging by a long value gives every row once', async () => {
  await set.post(range(5).map((n) => ({ Id: 10 + n, Name: `${'x'.repeat(2000)}${n >> 1}` })));
  await set.caughtUp();
  expect(
    (await set.read('$orderby=Name desc&$skip=1&$top=5', { prefer: 'odata.maxpagesize=2' })).map(({ Id }) => Id),
  ).toEqual([13, 12, 11, 10, 1]);
});

test('CSV has every row, and no text in it is a formula', async () => {
  await set.post(range(2500).map((n) => ({ Id: 10 + n })));
  await set.caughtUp();
  const lines = (await get('?$format=csv&$select=Name,Value,At,Tags')).text.split('\r\n');
  expect([lines.length, ...lines.slice(0, 3)]).toEqual([
    2505,
    'Name,Value,At,Tags',
    `"Köln's",1.5,2026-03-01T10:00:00.000001Z,"[""a"",""b""]"`,
    `"'=1+1",-3,2026-03-02T23:30:00.000000Z,"[""b""]"`,
  ]);
});

test('a query ends in Postgres when its caller leaves', async () => {
  await set.post({ Id: 9, Tags: range(300).map(String) });
  await set.caughtUp();
  const running = () =>
    querySql(hub.status.databaseUrl, `SELECT FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'DECLARE%'`);
  const auth = `iothubowner:${parseConnectionString(hub.status.ownerConnectionString).SharedAccessKey}`;
  const endless = encodeURI(
    "$filter=Tags/any(a: Tags/any(b: Tags/any(c: Tags/any(d: concat(concat(a,b),concat(c,d)) eq ''))))",
  );
  const request = http.get(`${hub.status.apiUrl}/odata/${set.name}?${endless}`, { auth }).on('error', () => {});
  await eventually(async () => expect(await running()).toHaveLength(1));
  request.destroy();
  await eventually(async () => expect(await running()).toEqual([]), 20);
});
