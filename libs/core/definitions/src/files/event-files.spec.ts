import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { TidegateError } from '#core/base';
import { range, typed } from '#testing';
import { describeFaults, EventChecker } from '../event-checker.js';
import { Inferrer } from '../inference.js';
import { jsonEvents } from './json-events.js';
import { addSamples } from './samples.js';
import { typedEvents } from './typed-events.js';

const shape = {
  timeZone: 'UTC',
  properties: [
    ...['Sensor String', 'Value Decimal', 'Day Date', 'At DateTime', 'Ok Boolean', 'Tags String[]'].map((words) =>
      typed(words),
    ),
    typed('Place IoTSchema', { properties: [typed('Hall String')] }),
  ],
};
const readingOf = (options) => ({ maxMessageBytes: 4096, maxJsonDepth: 8, note() {}, ...options });
const fileOf = (format, text, pieceBytes = 1e6) => {
  const bytes = Buffer.from(text);
  return {
    format,
    open: () =>
      range(Math.ceil(bytes.length / pieceBytes)).map((at) => bytes.subarray(at * pieceBytes, (at + 1) * pieceBytes)),
  };
};
const all = async (batches) => {
  const events = [];
  for await (const batch of batches) events.push(...batch);
  return events;
};

/** Each event as it would be stored, or its line and fault. */
async function read(text, { format = 'csv', pieceBytes, ...options } = {}) {
  const checker = new EventChecker(shape, 4096);
  return (await all(typedEvents(fileOf(format, text, pieceBytes), shape, readingOf(options)))).map(
    ({ line, value, fault }) => {
      const event = checker.admit(value);
      return fault || event.faults ? `${line}: ${fault ?? describeFaults(event.faults)}` : JSON.parse(event.body);
    },
  );
}

describe('CSV', () => {
  const CLEAN = [
    { Sensor: 'Köln, 1', Value: 1234.5, Day: '2026-03-01' },
    { Sensor: 's2', Value: -0.25, Day: '2026-03-14' },
  ];
  const ROWS = '"Köln, 1",1234.5,2026-03-01\ns2,-0.25,2026-03-14\n';

  test.each([
    ['a clean file', `Sensor,Value,Day\n${ROWS}`],
    ['a European Excel', '\ufeffSENSOR;value;Day\r\nKöln, 1;1.234,5;01.03.2026\r\n\r\ns2;-0,25;14.03.2026\r\n;;\r\n'],
    ['an American Excel', 'Sensor,Value,Day\r"Köln, 1","1,234.50",3/1/2026\rs2,(0.25),3/14/2026'],
    [
      'tabs, names of months, a serial number',
      'Sensor\tValue\tDay\nKöln, 1\t1\u00a0234,5\t1-Mar-26\ns2\t−0,25\t46095\n',
    ],
    ['a title, export details and units', `"Plant" report\n\nSensor:,all\nSensor,Value,Day\n,°C,\n${ROWS}`],
    ['a stated separator', 'sep=|\nDay|Sensor|Value|\nMarch 1st, 2026|Köln, 1|1.2345e3|\n2026/3/14|s2|0.25-|'],
    [
      'a code fence and spaces',
      '```csv\nSensor , Value, Day\n "Köln, 1" , 1234.5, 20260301\n   \ns2, -.25, 2026-03-14\n```\n',
    ],
    ['two files joined', 'Sensor,Value,Day\n"Köln, 1",1234.5,2026-03-01\nSensor,Value,Day\ns2,-0.25,2026-03-14'],
    ['totals that are to be skipped', `Sensor,Value,Day\n${ROWS}Total,1234.25,`, { totalRow: 'skip' }],
    ['totals above a footer', `Sensor,Value,Day\n${ROWS}Total,1234.25,\n\nExported by Foo,,`, { totalRow: 'skip' }],
    ['another encoding', Buffer.from(`Sensor,Value,Day\n${ROWS}`, 'latin1'), { encoding: 'windows-1252' }],
  ])('%s gives the same events, in whatever pieces it comes', async (_, text, options) => {
    for (const pieceBytes of [1, 7, 1e6]) expect(await read(text, { ...options, pieceBytes })).toEqual(CLEAN);
  });

  const unicodeText = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
  const TABS = 'Sensor\tValue\tDay\r\n"Köln, 1"\t1234.5\t2026-03-01\r\ns2\t-0.25\t2026-03-14\r\n';
  test.each([
    ["Excel's Unicode text", unicodeText(TABS)],
    ['big-endian UTF-16', unicodeText(TABS).swap16()],
    ['UTF-8, though another encoding is given', Buffer.from(`\ufeff${TABS}`), { encoding: 'windows-1252' }],
  ])('%s is known by its byte order mark', async (_, bytes, options) => {
    for (const pieceBytes of [3, 1e6]) expect(await read(bytes, { ...options, pieceBytes })).toEqual(CLEAN);
  });

  test.each([
    ['Value\n1.234', [1.234]],
    ['Value\n21,5\n1.234', [21.5, 1234]],
    ['Sensor;Value\na;1.234\nb;0,5', [1234, 0.5]],
    ['Sensor;Value\na;1.234\nb;0.5', [1.234, 0.5]],
    ['Sensor;Value\na;1,234', [1.234], { decimal: 'comma' }],
    ['Sensor;Value\na;1,234', [1234], { decimal: 'point' }],
    ['Sensor,Value\na,n/a\nb,', [null, undefined]],
    ['Day\n01/02/2026\n25/02/2026', ['2026-02-01', '2026-02-25']],
    ['Day\n01/02/2026', ['2026-01-02'], { dateOrder: 'mdy' }],
    [
      'At\n"3/14/2026 12:05 AM"\n"Sat, 14 Mar 2026 1:05:09 pm GMT+0100"\n46095.75',
      ['2026-03-14T00:05:00Z', '2026-03-14T12:05:09Z', '2026-03-14T18:00:00Z'],
    ],
    ['Ok\nTRUE\nno\n1', [true, false, true]],
    ['Tags\n"[""a""]"', [['a']]],
    ['place.hall\n007', [{ Hall: '007' }]],
  ])('%j holds %j', async (text, values, options) => {
    const name = { p: 'Place', S: 'Value' }[text[0]] ?? text.split('\n')[0];
    expect((await read(text, options)).map((event) => event[name])).toEqual(values);
  });

  test.each([
    ['Sensor;Value\na;1.234', /Line 2: "1.234" may be 1.234 or 1234.*Give decimal/],
    ['Sensor,Value\na,"1,234"', /may be 1234 or 1.234.*Give decimal/],
    ['Sensor;Value\na;1.234\nb;0,5\nc;0.5', /Line 4: "0.5" and other values do not all follow/],
    ['Day\n\n01/02/2026', /Line 3: "01\/02\/2026" may be 2026-02-01 or 2026-01-02.*dateOrder/],
    [`Sensor,Value,Day\n${ROWS}Total,1234.25,`, /Line 4 is named "Total".*totalRow/],
    [`Sensor,Value,Day\n${ROWS}Exported by Foo`, /Line 4 is named "Exported by Foo", so it may be a footer.*totalRow/],
    ['a,b\n1,2', /is a header that names a property.*begins: a,b/],
    ['Value,value\n1,2', /names "Value" twice/],
    ['Place,Place.Hall\nx,A', /names the group "Place".*such as "Place.Hall"/],
    ['Sensor,Value\na,1\n"b,2\nc,3', /quotes in the row at line 3/],
    [`Sensor\n${'x'.repeat(5000)}`, /line 2 is over the limit of 4096 bytes/],
    [Buffer.from('Sensor\nKöln', 'latin1'), /utf-8.*give encoding/],
    [unicodeText('Sensor\na').subarray(0, -1), /not valid for encoding utf-16le/],
    [' \n', /empty/],
  ])('%j is refused, with the cause', async (text, message) => {
    expect(await read(text).catch((error) => `${error.message} ${error.remedy}`)).toMatch(message);
  });

  test('a faulty row is named by its line, and spoils no other', async () => {
    expect(await read('Title\r\nSensor,Value,Other\r\n"two\r\nlines",1,x\r\n\r\nb,21,5,y\r\nc,warm')).toEqual([
      { Sensor: 'two\r\nlines', Value: 1, Other: 'x' },
      expect.stringMatching(/^6: The row has 4 cells, and the header 3/),
      '7: Value: Expected a number, not "warm".',
    ]);
  });

  test.each([
    'Report 2026\nId;Value;Ok;Day;At;Zip;Empty\n;[°C];;;;;\n1;21,5;TRUE;01.03.2026;2026-03-01 10:00+01:00;01067;\n2;-;false;;;10115;\nTotal;21,5',
    'Id,Value,Ok,Day,At,Zip,Empty\n1,21,true,3/1/2026,2026-03-01T10:00:00Z,01067,',
  ])('columns get their types from %j', async (text) => {
    const inferrer = new Inferrer(500);
    await addSamples(inferrer, fileOf('csv', text), readingOf());
    expect(inferrer.finish().properties).toEqual(
      ['Id Decimal', 'Value Decimal', 'Ok Boolean', 'Day Date', 'At DateTime', 'Zip String', 'Empty String'].map(
        (words) => typed(words),
      ),
    );
  });

  test('addresses and versions are not taken for numbers in groups', async () => {
    const inferrer = new Inferrer(500);
    const text = 'Address;Version;Energy;Price\n192.168.100.101;1.10.100;1.234.567;1,23,456.5';
    await addSamples(inferrer, fileOf('csv', text), readingOf());
    expect(inferrer.finish().properties).toEqual(
      ['Address String', 'Version String', 'Energy Decimal', 'Price Decimal'].map((words) => typed(words)),
    );
    expect(await read('Value\n1.10.100')).toEqual(['2: Value: Expected a number, not "1.10.100".']);
  });
});

describe('JSON', () => {
  test('every layout of the same values gives them back', async () => {
    const layouts = [
      ['json', (values) => JSON.stringify(values)],
      ['json', (values) => JSON.stringify(values, null, 2).replaceAll('\n', '\r\n')],
      ['json', (values) => values.map((value) => JSON.stringify(value, null, 1)).join('')],
      ['json-lines', (values) => values.map((value) => `${JSON.stringify(value)}\r\n`).join('')],
    ];
    const events = fc.array(
      fc.dictionary(fc.string(), fc.oneof(fc.string({ unit: 'binary' }), fc.string(), fc.array(fc.integer())), {
        noNullPrototype: true,
      }),
    );
    await fc.assert(
      fc.asyncProperty(
        events,
        fc.constantFrom(...layouts),
        fc.integer({ min: 1, max: 50 }),
        async (values, [format, write], pieceBytes) => {
          const found = await all(jsonEvents(fileOf(format, write(values), pieceBytes), readingOf()));
          expect(found.map(({ value }) => value)).toEqual(values);
        },
      ),
    );
  });

  test.each([
    ['json', '[{"Sensor":"s","Value":-inf},{"Sensor":"s","Value":"ovf"}]'],
    ['json-lines', '{"Sensor":"s","Value":nan}\n{"Sensor":"s","Value":"Infinity"}'],
    ['csv', 'Sensor,Value\ns,ovf\ns,-nan(ind)'],
  ])('in %s, a word for no reading costs only that reading', async (format, text) => {
    expect(await read(text, { format })).toEqual(Array(2).fill({ Sensor: 's', Value: null }));
  });

  test('spellings are put right inside an envelope, and faults have lines', async () => {
    const text =
      '// export\n[\n{"AppProperties":{},"Data":{"value":"21,5","Day":"14.03.2026"}},\n{"Value":warm},\n7,\n]';
    expect(await read(text, { format: 'json' })).toEqual([
      { Value: 21.5, Day: '2026-03-14' },
      expect.stringMatching(/^4: The event is not JSON/),
      '5: Expected an object, not 7.',
    ]);
  });

  test.each([
    ['[{"Value":1},', /array is never closed/],
    ['\n{"Value":1', /line 2 is never closed/],
    [`{"Sensor":"${'x'.repeat(5000)}`, /over the limit/],
  ])('%j is refused', (text, message) => expect(read(text, { format: 'json' })).rejects.toThrow(message));
});

test('damaged files end in events or a clear refusal', async () => {
  const scraps = fc.constantFrom(...'"\r\n,;{}[]\\ -', 'Value', 'Day', 'Tags', '1.234', '1/2/26', 'Total', '\0');
  await fc.assert(
    fc.asyncProperty(
      fc.array(scraps, { maxLength: 30 }),
      fc.constantFrom('csv', 'json', 'json-lines'),
      async (parts, format) => {
        const outcome = await read(parts.join(''), { format, pieceBytes: 5 }).catch((error) => error);
        expect(Array.isArray(outcome) || outcome instanceof TidegateError, String(outcome.stack)).toBe(true);
      },
    ),
    { numRuns: 2000 },
  );
});
