import { describe, expect, test } from 'vitest';
import { faultsOf, orderingKey } from './attributes.js';
import { fromBinaryMode } from './binary-mode.js';

const least = { specversion: '1.0', id: '1', source: '/sensors/7', type: 't' };

test.each([
  {},
  { source: '1-555-123' },
  { source: 'https://example.com/a%20b?c=d#e' },
  { time: '2030-01-31T08:00:00.123456789+05:30' },
  { time: '2016-12-31t23:59:60z' },
  { subject: null, time: null, data: null },
  { data: { text: '\0' }, datacontenttype: 'Application/Geo+JSON; charset=utf-8' },
  { data: '<a/>', datacontenttype: 'text/xml' },
  { data_base64: '/wA=' },
  { averyveryverylongextension1: -(2 ** 31), flag: true, note: 'Köln 🌡' },
])('%j is valid', (more) => expect(faultsOf({ ...least, ...more })).toEqual([]));

test.each([
  [{ id: undefined, type: null }, ['id', 'type']],
  [{ id: '', subject: '' }, ['id', 'subject']],
  [{ id: 7, specversion: 1 }, ['specversion', 'id']],
  [{ id: 'a\0', type: 'a\ud800', subject: 'a\ufffe' }, ['id', 'type', 'subject']],
  [{ specversion: '2.0' }, ['specversion']],
  [{ source: 'a b', dataschema: '/relative' }, ['source', 'dataschema']],
  [{ source: '100%' }, ['source']],
  [{ time: 'yesterday' }, ['time']],
  [{ time: '2030-02-30T08:00:00Z' }, ['time']],
  [{ time: '2030-01-31T08:00:00' }, ['time']],
  [{ time: '2030-01-31T08:00Z' }, ['time']],
  [{ datacontenttype: 'json' }, ['datacontenttype']],
  [{ data: null, data_base64: '' }, ['data_base64']],
  [{ data_base64: 'not base64' }, ['data_base64']],
  [{ data: {}, datacontenttype: 'text/plain' }, ['data']],
  [{ camelCase: 'x', object: {}, list: [], half: 0.5, big: 2 ** 31 }, ['camelCase', 'object', 'list', 'half', 'big']],
])('%j has faults at %j', (more, paths) => {
  expect(faultsOf(JSON.parse(JSON.stringify({ ...least, ...more }))).map(({ path }) => path)).toEqual(paths);
});

test('order goes by partition key, else subject, else source', () => {
  expect(
    [{ partitionkey: 0, subject: 's' }, { subject: 's' }, { subject: null }].map((more) =>
      orderingKey({ ...least, ...more }),
    ),
  ).toEqual(['0', 's', '/sensors/7']);
});

describe('binary mode', () => {
  function read(more, body = '') {
    const all = { ...Object.fromEntries(Object.entries(least).map(([name, value]) => [`ce-${name}`, value])), ...more };
    const headers = Object.fromEntries(Object.entries(all).map(([name, value]) => [name, [value].flat()]));
    return fromBinaryMode({ headers, body: Buffer.from(body) }, 3);
  }

  test.each([
    ['application/json', '{"n":12345678901234567890}\n', ',"data":{"n":12345678901234567890}}'],
    ['text/plain; charset="UTF-8"', '"},"id":"2', ',"data":"\\"},\\"id\\":\\"2"}'],
    ['text/plain; charset=utf-16', 'ab', ',"data_base64":"YWI="}'],
    ['text/plain', [0xff], ',"data_base64":"/w=="}'],
    ['image/png', 'ab', ',"data_base64":"YWI="}'],
    ['application/json', '', '}'],
  ])('a body of %s, %j', (type, body, ending) => {
    const { json, faults } = read({ 'content-type': type }, body);
    expect([String(json), faults]).toEqual([
      JSON.stringify({ ...least, datacontenttype: type }).slice(0, -1) + ending,
      [],
    ]);
  });

  test.each([
    ['a%20b%2520', 'a b%20'],
    ['"a \\"b\\""', 'a "b"'],
    ['K%C3%B6ln', 'Köln'],
    ['K\xc3\xb6ln', 'Köln'],
  ])('the header %j is decoded once', (header, subject) =>
    expect(read({ 'ce-subject': header }).attributes.subject).toBe(subject),
  );

  test.each([
    [{ 'ce-id': '%C0%A0' }, '', 'id'],
    [{ 'ce-id': ['1', '2'] }, '', 'id'],
    [{ 'ce-subject': 'a%0Ab' }, '', 'subject'],
    [{ 'ce-datacontenttype': 'text/plain' }, '', 'datacontenttype'],
    [{ 'ce-data': 'x' }, '', 'data'],
    [{ 'content-type': 'application/json' }, '1,"id":"2"', 'data'],
    [{ 'content-type': 'application/json' }, '[[[]]]', 'data'],
  ])('%j with the body %j has a fault at %s', (headers, body, path) =>
    expect(read(headers, body).faults).toMatchObject([{ path }]),
  );
});
