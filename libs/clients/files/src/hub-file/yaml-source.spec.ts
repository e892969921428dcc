import { expect, test } from 'vitest';
import { z } from 'zod';
import { KINDS } from '#core/api';
import { parseYaml, writeYaml } from './yaml-source.js';

const read = (text) => parseYaml(text, 'hub.yaml').value;

test.each(['007', 'no', 'true', '1.10', '1e3', '0x1F', '2030-01-31', '12:30', '+1234567890123456789012345678901'])(
  'the id or key %s is taken as it is written',
  (text) => {
    const devices = [text, { id: text, key: text }];
    expect(read(`devices:\n- ${text}\n- id: ${text}\n  key: ${text}`)).toEqual({ devices });
    expect(read(`%YAML 1.1\n---\ndevices:\n- ${text}`)).toEqual({ devices: [text] });
  },
);

test.each([
  ['2', 2],
  ['-2.5', -2.5],
  ['21.0', 21],
  ['true', true],
  ['null', null],
  ['"007"', '007'],
  ['1.2.3', '1.2.3'],
  ['2030-01-31', '2030-01-31'],
  ['{007: 1, on: 2, id: 3}', { '007': 1, on: 2, id: 3 }],
  ['{headers: {a: 1}}', { headers: { a: 1 } }],
])('in a twin, %s is %j', (text, value) => expect(read(`tags:\n  a: ${text}`)).toEqual({ tags: { a: value } }));

test.each([
  ...['007', '1.10', '0x1F', '1e3', '.inf', '12345678901234567890', 'no', 'On'].map((text) => [
    `tags:\n  a: ${text}`,
    /quotes/,
  ]),
  ['a: 1\nid: *x', /anchor/],
  ['a: 1\nid: !x', /tag/],
  ['a: 1\na: 2', /twice/],
  ['a: 1\n---\nb: 1', /second document/],
  ['a:\n\tb: 1', /Tabs/],
  ['a: 1\rid: *x', /anchor/],
  ['a: 1\ntags: {floor:2}', /colon needs a space/],
  ['\n```yaml\na: 1\n```', /Markdown/],
  ...['b:_2\nc: 3', 'b_: 2', 'b: 2_', 'b: "2"_', 'b: x_# why', 'b: {c:_2}', '__- x', '-_x', 'b:_\n  c: 1'].map(
    (line) => [`a:\n${line.replaceAll('_', '\u00a0')}`, /no-break space \(U\+00A0\)/],
  ),
  ['a: 1\nb:\u30002', /U\+3000/],
])('%j is refused at its line', (text, fault) => {
  expect(() => read(text)).toThrow(/^hub.yaml:2: /);
  expect(() => read(text)).toThrow(fault);
});

test('a syntax error does not quote the key beside it', () => {
  expect(() => read('key: SECRET: x')).toThrow(
    expect.objectContaining({ message: expect.not.stringContaining('SECRET') }),
  );
});

test.each(['\r', '\r\n'])('lines may end in %j', (end) => {
  expect(read(['jobs:', '- query: |', '    a', '    b', ''].join(end))).toEqual({ jobs: [{ query: 'a\nb\n' }] });
});

test('a no-break space stays within a value, in quotes, in a block and in a comment', () => {
  const text = 'a: 20_kg\nb: "x:_"\nc: |\n  _x:_y\n#_z:_\n'.replaceAll('_', '\u00a0');
  expect(read(text)).toEqual({ a: '20\u00a0kg', b: 'x:\u00a0', c: '\u00a0x:\u00a0y\n' });
});

test('anchors and merges work', () => {
  expect(read('devices:\n- &plug {id: a, profile: shelly}\n- {<<: *plug, id: 007}').devices[1]).toEqual({
    id: '007',
    profile: 'shelly',
  });
});

test('a path leads to its line, or to the nearest around it', () => {
  const { lineOf } = parseYaml('devices:\n- a\n- id: b\n  key: c', 'hub.yaml');
  expect([['devices', 1, 'key'], ['devices', 1, 'status'], ['devices', 0], ['jobs']].map(lineOf)).toEqual([4, 3, 2, 1]);
});

test.each([
  '007',
  'no',
  'On',
  '1.10',
  '',
  ' a ',
  'a\r\nb',
  ' a\n\n',
  'x:\u00a0',
  '<<',
  '*a',
  'null',
  1e21,
  1e-7,
  0.1 + 0.2,
  true,
  [],
  {},
])('%j is read back as it was written', (value) => {
  const file = { tags: { a: value, [String(value)]: 1 } };
  expect(read(writeYaml(file))).toEqual(file);
});

test.each(KINDS)('each number and truth value of a $name is read as one', ({ schema, section }) => {
  const typesOf = (part) => [part.type, ...(part.anyOf ?? []).map(({ type }) => type)].flat();
  const isNotText = ([, part]) => typesOf(part).some((type) => ['number', 'integer', 'boolean'].includes(type));
  const members = [];
  JSON.stringify(z.toJSONSchema(schema, { unrepresentable: 'any' }), (_, part) => {
    if (part?.type === 'object') members.push(...Object.entries(part.properties ?? {}).filter(isNotText));
    return part;
  });
  const isRead = (name) => read(`${section}: {${name}: 1}`)[section][name] === 1;
  expect(members.map(([name]) => name).filter((name) => !isRead(name))).toEqual([]);
});
