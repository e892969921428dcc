import { expect, test } from 'vitest';
import { registryLines } from './registry-lines.js';

const KEY = 'MDEyMzQ1Njc4OWFiY2RlZg==';

async function read(text) {
  const notes = new Set();
  const reading = { maxMessageBytes: 100_000, maxJsonDepth: 64, note: (note) => notes.add(note) };
  const lines = [];
  for await (const some of registryLines({ open: () => [Buffer.from(text)] }, reading)) lines.push(...some);
  return { lines, notes: [...notes].join(' ') };
}

const brief = ({ line, entry, fault }) =>
  `${line} ${fault ?? [entry.id, entry.moduleId, entry.authentication?.symmetricKey?.primaryKey].filter(Boolean).join(' ')}`;

test.each([
  ['commas', `deviceId,primaryKey\na,${KEY}\n007,\n`, [`2 a ${KEY}`, '3 007']],
  ['semicolons, a BOM and CRLF', `\uFEFFDevice ID;Primary Key\r\na;${KEY}\r\n`, [`2 a ${KEY}`]],
  ['tabs and capitals', `KEY\tID\n${KEY}\ta`, [`2 a ${KEY}`]],
  ['a title and empty rows', 'Our fleet;;\n;;\nid;status;\n\na;Enabled;\n;;\nb;;\n', ['5 a', '7 b']],
  ['two files joined', 'id,status\na,\nid,status\nb,', ['2 a', '4 b']],
  ['a bare list', 'a\n\n# spare\n007\r\nb/m\n', ['1 a', '4 007', '5 b m']],
  ['a bare list with empty columns', 'a;;\nb;;', ['1 a', '2 b']],
  ['a bare list with a device named "device"', 'a\ndevice\nb', ['1 a', '2 device', '3 b']],
  ['one column under a title', 'Fleet\ndeviceId\na', ['3 a']],
  ['a label beside the id', 'Device name,Device ID\nBoiler room,a', ['2 a']],
  ['serial numbers in hexadecimal', 'id\n8E14', ['2 8E14']],
  ['modules', 'deviceId,moduleId\na,\na,m', ['2 a', '3 a m']],
  ['connection strings', `Connection String\nHostName=h;DeviceId=a;SharedAccessKey=${KEY}`, [`2 a ${KEY}`]],
  ['JSON lines', '{"id":"a"}\n\n{"id":"a","moduleId":"m"}\n', ['1 a', '3 a m']],
  ['a JSON array', '[\n {"deviceId":"a"},\n {"deviceId":"b"}\n]', ['2 a', '3 b']],
  ['indented objects', '{\n "id":"a"\n}\n{\n "id":"b"\n}', ['1 a', '4 b']],
  ['the export of an empty hub', '', []],
])('a list with %s', async (_, text, expected) => {
  expect((await read(text)).lines.map(brief)).toEqual(expected);
});

test.each([
  ['id,status\n,enabled\nb', /^2 It has no id/],
  ['id,status\na,enabled,more\nb', /^2 It has 3 cells/],
  ['id,status\n3.56938E+14,\nb', /^2 A spreadsheet has rounded/],
  ['id,status\n3.56938E14,\nb', /^2 A spreadsheet has rounded/],
  ['id;status\n3,56938e+14;\nb', /^2 A spreadsheet has rounded/],
  [`id,key,thumbprint\na,${KEY},AB\nb`, /^2 .*only one kind/],
  ['id,topic\na,t\nb', /^2 It has a topic and no profile/],
  ['{"id":"a"\n{"id":"b"}', /^1 .*JSON/],
  ['{"id":7}\n{"id":"b"}', /^1 Expected an "id"/],
])('in %j, a line is refused and the next is read', async (text, fault) => {
  expect((await read(text)).lines.map(brief)).toEqual([expect.stringMatching(fault), expect.stringMatching(/ b$/)]);
});

test.each([
  [`a,${KEY}\nb,${KEY}`, /no header/],
  ['id,Secret\na,b', /may hold credentials/],
  ['id,key,primaryKey\na,b,c', /mean the same/],
  ['id,tags.a,Tag.a\na,1,2', /"tags.a" and "Tag.a" fill the same tag/],
  ['id,tags.a.b,tags.a\na,1,2', /"tags.a" and "tags.a.b" fill the same tag/],
  ['Serial,status\na,enabled', /no column for the ids/],
])('%j is refused as a whole', (text, fault) => expect(read(text)).rejects.toThrow(fault));

test('columns become a profile and tags, and those that are left out are named', async () => {
  const { lines, notes } = await read('id,Profile,Topic,tags.Floor,Bought\na,Tasmota,kitchen,02,2030');
  expect(lines[0].entry).toMatchObject({ topicProfile: { name: 'Tasmota', topic: 'kitchen' }, tags: { Floor: '02' } });
  expect(notes).toMatch(/"Bought" is left out/);
});

test("dots in a tag's column lead into objects", async () => {
  const { lines } = await read('id,tags.site.hall,tags.site.row,tags.sites,tags.constructor.a\na,A,2,x,y\nb,,3\nc');
  expect(lines.map(({ entry }) => entry.tags)).toEqual([
    { site: { hall: 'A', row: '2' }, sites: 'x', constructor: { a: 'y' } },
    { site: { row: '3' } },
    undefined,
  ]);
});

test.each([
  ['Serial\na', /beginning with "Serial"/],
  ['id,tags.n\na,1\nTotal,1', /Line 3 is taken as a device named "Total"/],
])('in %j, what may be no device is named', async (text, note) => expect((await read(text)).notes).toMatch(note));

test('an export without keys says what that costs', async () => {
  expect((await read('{"id":"a","authentication":null}')).notes).toMatch(/without keys/);
});
