import fc from 'fast-check';
import rhea from 'rhea';
import { afterEach, expect, test, vi } from 'vitest';

const readerMethods = () => Object.values(rhea.types.Reader.prototype);
const original = readerMethods();
const { decodeMessage } = await import('./messages.js');
const bytesOf = (hex) => Buffer.from(hex.replaceAll(' ', ''), 'hex');

afterEach(() => vi.restoreAllMocks());

test('rhea itself is left as it was', () => expect(readerMethods()).toEqual(original));

test.each([
  ['a short code', '005377 a1 02 6869'],
  ['a long code', '0080 0000000000000077 a1 02 6869'],
  ['a symbol', `00a3 0c ${Buffer.from('amqp:value:*').toString('hex')} a1 02 6869`],
])('a section may be named by %s', (_, hex) => expect(decodeMessage(bytesOf(hex)).body).toBe('hi'));

test.each([
  ['four billion nulls', '005377 f0 00000005 ffffffff 40'],
  ['a list of four billion', '005377 d0 00000005 ffffffff 40'],
  ['half a text', '005377 a1 20 68'],
  ['an unknown section', '00537f 40'],
  ['a bare value', 'a1 02 6869'],
  ['endless descriptors', `005377 ${'00'.repeat(100_000)}`],
])('%s is refused', (_, hex) => expect(() => decodeMessage(bytesOf(hex))).toThrow('AMQP 1.0 does not allow'));

test('whatever rhea encodes is read, and no damage to it reaches the console', () => {
  const printers = [vi.spyOn(console, 'warn'), vi.spyOn(console, 'error')];
  const values = fc.anything({
    maxDepth: 3,
    values: [fc.string(), fc.integer(), fc.boolean(), fc.constantFrom(null, 1.5)],
  });
  const property = fc.property(values, fc.nat(), fc.nat(255), (value, at, byte) => {
    const ids = rhea.types.wrap_array(['a', 'b'], 0xb1);
    const bytes = rhea.message.encode({ message_id: 'm', message_annotations: { ids }, body: [value, new Date(0)] });
    expect(decodeMessage(bytes)).toEqual(rhea.message.decode(bytes));
    bytes[at % bytes.length] = byte;
    try {
      decodeMessage(bytes);
    } catch (error) {
      expect(error.code).toBe('encoding.invalid');
    }
  });
  fc.assert(property, { numRuns: 1000 });
  for (const printer of printers) expect(printer).not.toHaveBeenCalled();
});
