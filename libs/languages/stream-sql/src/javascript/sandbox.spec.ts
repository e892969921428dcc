import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { DataError, JobHalt } from '../values/data-error.js';
import { DateTime } from '../values/date-time.js';
import { toJson } from '../values/json-writer.js';
import { float } from '../values/value.js';
import { loadUserFunctions } from './sandbox.js';

const context = (seed = 'row') => ({ timeMs: Date.parse('2030-01-31T08:00:00Z'), seed: () => seed });
const IMPATIENT = { deadlineMs: 50, memoryBytes: 16 * 2 ** 20 };
const PATIENT = { ...IMPATIENT, deadlineMs: 30_000 };

async function loadForBatches(sources, limits = PATIENT) {
  const functions = await loadUserFunctions(sources, limits);
  onTestFinished(() => functions.dispose());
  return functions;
}

/** Makes batches of one, and throws their errors. */
async function load(sources, limits = PATIENT) {
  const functions = await loadForBatches(sources, limits);
  const only = ([result]) => {
    if (result instanceof DataError) throw result;
    return result;
  };
  return {
    call: (name, values, context) => only(functions.call(name, [{ values, context }])),
    aggregate: (name, inputs, context) => only(functions.aggregate(name, [{ inputs, context }])),
    regexMatch: (text, pattern) => only(functions.regexMatch([{ text, pattern }])),
    get stopped() {
      return functions.stopped;
    },
  };
}

const resultOf = async (body, ...values) =>
  (await load({ f: `function main(x) { ${body} }` })).call('f', values, context());

describe('loading', () => {
  test.each([
    'function helper() { return 1; } function main() { return helper() + 6; }',
    'function other() { return 7; }',
    'function helper() { return 1; } function Seven() { return 7; }',
    'const main = () => 7;',
    'function () { return 7; }',
    '"use strict"; function main() { return 7; } // a comment',
    'function main() { undeclared = 7; return undeclared; }',
  ])('finds the function in %s', async (source) => {
    expect((await load({ sEven: source })).call('SEVEN', [], context())).toBe(7);
  });

  test.each([
    ['function main() {\n\n  x = = 1;\n}', /broken.*SyntaxError.*line 3/],
    ['\nmissing();', /broken.*'missing' is not defined.*line 2/],
    ['var a = 1;', /broken.*no function named main/],
    ['for (;;);', /broken was stopped/, IMPATIENT],
  ])('refuses %j', async (broken, message, limits = PATIENT) => {
    const error = await loadUserFunctions({ broken }, limits).catch((error) => error);
    expect(error).toMatchObject({ code: 'function.invalid', message: expect.stringMatching(message) });
  });

  test('sources share no names, and sandboxes no state', async () => {
    const counter = (step) => `n = 0; function step() { return ${step}; } function main() { return n += step(); }`;
    const sources = { a: counter(1), b: counter(10) };
    const [one, other] = [await load(sources), await load(sources)];
    const call = (functions, name) => functions.call(name, [], context());
    expect([call(one, 'a'), call(one, 'b'), call(one, 'a'), call(other, 'a')]).toEqual([1, 10, 2, 1]);
  });
});

describe('values', () => {
  test.each([
    ['4 / 2', '2'],
    ['-0', '0'],
    ['5 / 2', '2.5'],
    ['2 ** 62', '4611686018427387904'],
    ['2 ** 63', '9223372036854776000.0'],
    ['[undefined, , true]', '[null,null,true]'],
    ['{ ms: 1, at: new Date(1), none: undefined }', '{"ms":1,"at":"1970-01-01T00:00:00.0010000Z","none":null}'],
    ['[typeof process, typeof require, typeof fetch].join()', '"undefined,undefined,undefined"'],
  ])('%s comes back as %s', async (expression, json) => {
    expect(toJson(await resultOf(`return ${expression};`))).toBe(json);
  });

  test.each([
    ['return 0 / 0;', 'NaN'],
    ['return 1n;', 'type BigInt'],
    ['return [main];', 'type Function'],
    ['return Promise.resolve(1);', 'type Promise'],
    ['return new Date(8e15);', 'outside the years'],
    ['const a = {}; return a.a = a;', 'holds itself'],
    ['for (let i = 0; i < 65; i++) x = [x]; return x;', 'deeper than 64'],
    ['return Array(5).fill("x".repeat(1e6));', 'longer than 4000000'],
    ['\nreturn x.y.z;', /The function f failed: TypeError.*line 2/],
    ['throw { code: 7 };', '{"code":7}'],
    ['throw { get stack() { throw 1; } };', 'threw an error'],
  ])('%j is a data error', async (body, message) => {
    const result = resultOf(body, 1);
    await expect(result).rejects.toThrow(DataError);
    await expect(result).rejects.toThrow(message);
  });

  test('numbers arrive as Number, and datetimes as Date', async () => {
    const values = [float(2), 2n ** 60n, new DateTime(5, 9), true, null];
    const kinds = await resultOf('return x.map((value) => value?.constructor.name);', values);
    expect(kinds).toEqual(['Number', 'Number', 'Date', 'Boolean', null]);
  });

  test('any value comes back as it went in', async () => {
    const functions = await load({ same: 'function main(x) { return x; }' });
    const odd = fc.constantFrom('__proto__', 'ms', 'fields', 'toJSON', '\0', '\ud800', '"); throw 1; ("');
    const text = fc.oneof(odd, fc.string({ unit: 'binary' }));
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(null, true, 0.1, -7, 2n ** 60n),
        text,
        fc.integer().map((ms) => new DateTime(ms)),
        fc.array(tie('value'), { maxLength: 3 }),
        fc.array(fc.tuple(text, tie('value')), { maxLength: 3 }).map((fields) => new Map(fields)),
      ),
    }));
    fc.assert(
      fc.property(value, (value) => void expect(functions.call('same', [value], context())).toEqual(value)),
      { numRuns: 1000 },
    );
  });
});

describe('time and chance', () => {
  test("the clock is the row's, and the zone UTC", async () => {
    vi.stubEnv('TZ', 'Asia/Tokyo');
    onTestFinished(() => void vi.unstubAllEnvs());
    const result = await resultOf('return [Date.now(), new Date().getHours(), +new Date(1970, 0, 1)];');
    expect(result).toEqual([context().timeMs, 8, 0]);
  });

  test.each([
    "date.toLocaleString('de-DE', { timeZone: 'Europe/Berlin' })",
    "date.toLocaleString('en-GB', { timeZone: 'Asia/Kathmandu', hour: '2-digit', timeZoneName: 'short' })",
    "date.toLocaleDateString('sv', { timeZone: 'Pacific/Honolulu' })",
    "date.toLocaleDateString('fr', { timeZone: 'Europe/Paris', hour: 'numeric' })",
    "date.toLocaleTimeString(['ja'], { timeZone: 'Asia/Tokyo', weekday: 'long' })",
    "[date, 1234.5].toLocaleString('de', { timeZone: 'Europe/Berlin' })",
    "new Date(NaN).toLocaleString('de')",
    "(1234.5).toLocaleString('de-DE', { minimumFractionDigits: 2 })",
    "new Intl.DateTimeFormat('de', { timeZone: 'Europe/Berlin', dateStyle: 'full' }).format(date)",
    "Intl.DateTimeFormat('de', { timeZone: 'Europe/Berlin', hour: 'numeric' }).formatToParts(date)[0].value",
    "new Intl.NumberFormat('en-IN').format(1e7)",
  ])('%s is as in Node', async (code) => {
    const body = `const date = new Date(${context().timeMs}); return ${code};`;
    expect(await resultOf(body)).toBe(runInNewContext(`(() => { ${body} })()`));
  });

  test("a text that names no zone or no known language is not in the machine's", async () => {
    vi.stubEnv('TZ', 'Asia/Tokyo');
    onTestFinished(() => void vi.unstubAllEnvs());
    const texts =
      "return [new Date().toLocaleTimeString('de'), new Intl.DateTimeFormat('zz').format(), new Date().toLocaleString()];";
    expect(await resultOf(texts)).toEqual(['08:00:00', '1/31/2030', '01/31/2030, 08:00:00 AM']);
  });

  test.each([
    ["{ timeZone: 'Mars/Olympus' }", /RangeError: Invalid time zone specified: Mars.Olympus, on line 1/],
    ["{ timeZone: 'x'.repeat(1e6) }", /too long/],
  ])('the options %s are refused', async (options, message) => {
    await expect(resultOf(`return new Date().toLocaleString('de', ${options});`)).rejects.toThrow(message);
  });

  test('a format checks its options when it is made, and keeps them', async () => {
    const body = `const fault = (make) => { try { make(); } catch ({ name }) { return name; } };
      const options = { timeZone: 'Asia/Tokyo', timeStyle: 'short' }, format = new Intl.DateTimeFormat('de', options);
      options.timeZone = 'Mars/Olympus';
      return [fault(() => new Intl.DateTimeFormat('en', options)), fault(() => new Intl.NumberFormat('en', { style: 'currency' })), format.format()];`;
    expect(await resultOf(body)).toEqual(['RangeError', 'TypeError', '17:00']);
  });

  test('each of 120 zones makes one format, whatever else the options hold', async () => {
    const source =
      "function main(timeZone, id) { return new Date().toLocaleDateString('nl', { timeZone, id, style: id }); }";
    const functions = await load({ f: source });
    const { DateTimeFormat } = Intl;
    const made = vi.spyOn(Intl, 'DateTimeFormat').mockImplementation(function (...terms) {
      return new DateTimeFormat(...terms);
    });
    onTestFinished(() => made.mockRestore());
    const zones = Intl.supportedValuesOf('timeZone').slice(0, 120);
    [...zones, ...zones].forEach((zone, id) => functions.call('f', [zone, id], context()));
    expect(made).toHaveBeenCalledTimes(120);
  });

  test('a function that keeps making formats is refused, and its known ones still work', async () => {
    const functions = await load({ f: "function main(n) { return (1.5).toLocaleString('de-x-' + n); }" });
    let count = 0;
    expect(() => {
      for (; count < 3000; count++) functions.call('f', [count], context());
    }).toThrow(/Too many different languages and options/);
    expect(count).toBeGreaterThanOrEqual(1000);
    expect(functions.call('f', [count - 1], context())).toBe('1,5');
  });

  test('a loop that writes dates is stopped like any other, and the next call works', async () => {
    const source = "function main(n) { do var text = new Date().toLocaleDateString('de'); while (n); return text; }";
    const functions = await load({ f: source }, { ...IMPATIENT, deadlineMs: 300 });
    expect(() => functions.call('f', [1], context())).toThrow(/ran for more than/);
    expect(functions.call('f', [0], context())).toBe('31.1.2030');
  });

  test('random numbers follow from the seed alone, which is asked for once and only if needed', async () => {
    const functions = await load({ draw: 'function main(n) { return Array.from({ length: n }, Math.random); }' });
    const seed = vi.fn(() => 'a');
    functions.call('draw', [0], { timeMs: 0, seed });
    const drawn = functions.call('draw', [1000], { timeMs: 0, seed });
    expect(seed).toHaveBeenCalledOnce();
    expect(functions.call('draw', [1000], context('a'))).toEqual(drawn);
    expect(new Set(drawn.map((number) => Math.floor(number * 10)))).toEqual(new Set(Array(10).keys()));
    const firsts = Array.from({ length: 5000 }, (_, row) => functions.call('draw', [1], context(`${row}`))[0]);
    expect(new Set(firsts).size).toBe(5000);
  });
});

describe('aggregates', () => {
  const total = `function main() {
    this.init = function () { this.length = 0; };
    this.accumulate = function (value, time) { this.length += value.length; this.last = time; };
    this.computeResult = function () { return [this.length, this.last]; };
  }`;

  test('each starts afresh, and may have more input than fits in its memory', async () => {
    const functions = await load({ total });
    const inputs = Array.from({ length: 20_000 }, (_, timeMs) => ({ value: 'x'.repeat(1000), timeMs }));
    expect(functions.aggregate('total', inputs, context())).toEqual([2e7, new DateTime(19_999)]);
    expect(functions.aggregate('total', [], context())).toEqual([0, null]);
  });

  test('a missing method is named', async () => {
    const functions = await load({ half: 'function main() { this.init = function () {}; }' });
    expect(() => functions.aggregate('half', [], context())).toThrow('this.accumulate');
  });

  test('the deadline grows with the inputs', async () => {
    const functions = await load({ stuck: total.replace('this.length = 0', 'for (;;)') }, IMPATIENT);
    const inputs = Array(20_000).fill({ value: '', timeMs: 0 });
    expect(() => functions.aggregate('stuck', inputs, context())).toThrow('more than 150 ms');
  });
});

describe('limits', () => {
  test.each([
    ['for (;;) try { for (;;); } catch {}', IMPATIENT, 'ran for more than 50 ms'],
    ['/^(a+)+$/.test("a".repeat(60) + "!");', IMPATIENT, 'ran for more'],
    ['[].indexOf.call({ length: 2 ** 50 }, 1);', IMPATIENT, 'ran for more'],
    ['const bytes = new Uint8Array(1e7); for (;;) bytes.fill(1);', IMPATIENT, 'ran for more'],
    ['return { get a() { for (;;); } };', IMPATIENT, 'ran for more'],
    ['for (const all = []; ; ) try { all.push(new Uint8Array(1e6)); } catch {}', PATIENT, 'more than 16 MB'],
    ['for (let list; ; ) list = { list };', PATIENT, 'more than 16 MB'],
    ['JSON.parse("[".repeat(1e6));', PATIENT, /nested too deeply|stack overflow/],
    ['return main(true) + 1;', PATIENT, /nested too deeply|stack overflow/],
  ])('%s ends, and the next call works', async (body, limits, message) => {
    const functions = await load({ f: `function main(isBad) { if (!isBad) return 'fine'; ${body} }` }, limits);
    const misbehave = () => functions.call('f', [true], context());
    expect(misbehave).toThrow(DataError);
    expect(misbehave).toThrow(message);
    expect(functions.call('f', [false], context())).toBe('fine');
  });

  test('a hoard that grows from call to call is forgotten at the limit, and costs no row', async () => {
    const functions = await load({
      f: 'const all = []; function main() { return all.push(new Uint8Array(2 ** 20)); }',
    });
    const sizes = Array.from({ length: 40 }, () => functions.call('f', [], context()));
    expect(Math.max(...sizes)).toBe(15);
    expect([functions.stopped, sizes[15]]).toEqual([0, 1]);
  });

  test('garbage is no hoard, even in cycles', async () => {
    const functions = await load({ f: 'function main(text) { const node = { text }; node.self = node; return 1; }' });
    const text = 'x'.repeat(200_000);
    expect(Array.from({ length: 300 }, () => functions.call('f', [text], context()))).toEqual(Array(300).fill(1));
  });

  test("a pause of the process is not the function's fault", async () => {
    const limits = { ...IMPATIENT, deadlineMs: 200 };
    const functions = await load({ f: 'function main() { return Math.random() < 1; }' }, limits);
    const usage = vi.spyOn(process, 'cpuUsage').mockReturnValue({ user: 0, system: 0 });
    onTestFinished(() => usage.mockRestore());
    const sleepUntilStopped = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    const seed = vi.fn(() => 'a').mockImplementationOnce(sleepUntilStopped);
    expect(functions.call('f', [], { timeMs: 0, seed })).toBe(true);
    expect([seed.mock.calls.length, functions.stopped]).toEqual([2, 0]);
  });
});

describe('batches', () => {
  const callsOf = (values) =>
    values.map((value, row) => ({ values: [value], context: { timeMs: row, seed: () => `${row}` } }));
  const shown = (results) => results.map((result) => (result instanceof DataError ? result.message : result));
  const MOODY = `function main(mood) {
    if (mood === 'throw') throw 'no';
    if (mood === 'loop') [].indexOf.call({ length: 2 ** 50 }, 1);
    if (mood === 'hoard') try { new Uint8Array(1e8); } catch {}
    return mood === 'date' ? new Date(8e15) : mood;
  }`;

  test('a bad call costs only its own row', async () => {
    const functions = await loadForBatches({ f: MOODY }, { ...IMPATIENT, deadlineMs: 200 });
    const results = functions.call('f', callsOf([1, 'throw', [2], 'loop', 'a', 'hoard', 'date', null]));
    const saying = (text) => expect.stringContaining(text);
    expect(shown(results)).toEqual([
      1,
      saying('failed: no'),
      [2],
      saying('200 ms'),
      'a',
      saying('16 MB'),
      saying('outside the years'),
      null,
    ]);
    expect(functions.stopped).toBe(2);
  });

  test('the fourth stop in one batch halts the job', async () => {
    const functions = await loadForBatches({ f: MOODY });
    expect(functions.call('f', callsOf(Array(3).fill('hoard')))).toHaveLength(3);
    expect(() => functions.call('f', callsOf(Array(1000).fill('hoard')))).toThrow(JobHalt);
    expect(functions.stopped).toBe(7);
  });

  test('calls that pass the deadline only together are not blamed, and are made once', async () => {
    const f = 'let count = 0; function main() { Math.random(); return ++count; }';
    const functions = await loadForBatches({ f }, { ...IMPATIENT, deadlineMs: 300 });
    const slowSeed = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 8);
    const calls = Array(60).fill({ values: [], context: { timeMs: 0, seed: slowSeed } });
    expect(functions.call('f', calls)).toEqual(calls.map((_, row) => row + 1));
  });

  test('arguments and results may be larger together than the memory', async () => {
    const functions = await loadForBatches({ f: 'function main(x) { return x.length ?? "x".repeat(x); }' });
    const text = 'x'.repeat(50_000);
    expect(functions.call('f', callsOf(Array(400).fill(text)))).toEqual(Array(400).fill(text.length));
    expect(functions.call('f', callsOf(Array(400).fill(text.length)))).toEqual(Array(400).fill(text));
  });

  test('clock and chance are the same however the rows are batched', async () => {
    const draw = '[Date.now(), ...Array.from({ length: n }, Math.random)]';
    const functions = await loadForBatches({
      f: `Math.random(); function main(n) { return ${draw}; }`,
      a: `function main() { let n; this.init = () => {}; this.accumulate = (x) => (n = x); this.computeResult = () => ${draw}; }`,
    });
    const calls = callsOf([3, 0, 20, 8, 1]);
    const alone = calls.flatMap((call) => functions.call('f', [call]));
    expect(alone.map(([timeMs]) => timeMs)).toEqual([0, 1, 2, 3, 4]);
    expect(functions.call('f', calls)).toEqual(alone);
    const groups = calls.map(({ values: [value], context }) => ({ inputs: [{ value, timeMs: 0 }], context }));
    expect(functions.aggregate('a', groups)).toEqual(alone);
  });

  test('a stopped call leaves the globals of another job alone', async () => {
    const other = await load({ f: 'let count = 0; function main() { return ++count; }' });
    const functions = await loadForBatches({ f: MOODY }, IMPATIENT);
    other.call('f', [], context());
    functions.call('f', callsOf(['loop', 'hoard']));
    expect([functions.stopped, other.call('f', [], context())]).toEqual([2, 2]);
  });
});

describe('REGEXMATCH', () => {
  test.each([
    ['vent-042', '\\d+', 6],
    ['Vent', 'vENT', 1],
    ['a\nb', 'a.b', 1],
    ['a\nb', '^b', 0],
    ['a(', '(', 0],
  ])('%j and %j give %i', async (text, pattern, position) => {
    expect((await load({})).regexMatch(text, pattern)).toBe(position);
  });

  test('a catastrophic pattern is stopped', async () => {
    const functions = await load({}, IMPATIENT);
    expect(() => functions.regexMatch(`${'a'.repeat(60)}!`, '^(a+)+$')).toThrow('REGEXMATCH was stopped');
    expect([functions.stopped, functions.regexMatch('ba', 'a')]).toEqual([1, 2]);
  });
});
