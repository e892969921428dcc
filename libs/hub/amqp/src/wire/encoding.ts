// rhea believes any count of elements, and quotes what it does not know on the console, tokens and all.
// So it is given only bytes that have passed these checks.
import { TidegateError } from '#core/base';

export const damaged = (): TidegateError =>
  new TidegateError('encoding.invalid', 'The client sent what AMQP 1.0 does not allow.', 'Check its AMQP library.');

/** A described type is named by its code or by its symbol. */
const descriptors = (firstCode: number, names: readonly string[]): ReadonlySet<unknown> =>
  new Set(names.flatMap((name, index) => [firstCode + index, `amqp:${name}`]));

export const OUTCOMES = descriptors(0x23, [
  'received:list',
  'accepted:list',
  'rejected:list',
  'released:list',
  'modified:list',
]);
export const TERMINI = descriptors(0x28, ['source:list', 'target:list']);
/** rhea spells the symbol of a value in its own way. */
const SECTIONS = descriptors(0x70, [
  'header:list',
  'delivery-annotations:map',
  'message-annotations:map',
  'properties:list',
  'application-properties:map',
  'data:binary',
  'amqp-sequence:list',
  'value:*',
  'footer:map',
]);

const CODE = { described: 0x00, smallUlong: 0x53, ulong: 0x80, shortSymbol: 0xa3, symbol: 0xb3 };
/** The high half of a type's code gives its layout. */
const LAYOUT = { empty: 0x4, variable: 0xa, compound: 0xc, array: 0xe };
const FIXED_BYTES = [0, 1, 2, 4, 8, 16];

/** Steps over values as rhea will read them. Each takes at least a byte, which bounds the work. */
class Scanner {
  constructor(
    private readonly bytes: Buffer,
    public at: number,
  ) {}

  value(): void {
    this.#content(this.#typeCode());
  }

  section(): void {
    if (this.#uint(1) !== CODE.described || !SECTIONS.has(this.#descriptor())) throw damaged();
    this.value();
  }

  #descriptor(): number | string | undefined {
    const code = this.#uint(1);
    if (code === CODE.smallUlong) return this.#uint(1);
    if (code === CODE.ulong) return this.#uint(4) * 2 ** 32 + this.#uint(4);
    if (code !== CODE.shortSymbol && code !== CODE.symbol) return undefined;
    return this.bytes.toString('utf8', this.#skip(this.#uint(code === CODE.symbol ? 4 : 1)), this.at);
  }

  #typeCode(): number {
    let code;
    while ((code = this.#uint(1)) === CODE.described) this.value();
    return code;
  }

  #content(code: number): void {
    const layout = code >> 4;
    if (layout < LAYOUT.variable) return void this.#skip(FIXED_BYTES[layout - LAYOUT.empty] ?? Infinity);
    const width = layout % 2 === 0 ? 1 : 4;
    const size = this.#uint(width);
    if (layout < LAYOUT.compound) return void this.#skip(size);

    const count = this.#uint(width);
    const elementCode = layout < LAYOUT.array ? undefined : this.#typeCode();
    // Ten bytes could ask for four billion nulls.
    if (count > 0 && elementCode !== undefined && elementCode >> 4 === LAYOUT.empty) throw damaged();
    for (let left = count; left > 0; left--) this.#content(elementCode ?? this.#typeCode());
  }

  #uint(width: 1 | 4): number {
    const start = this.#skip(width);
    return width === 1 ? (this.bytes[start] ?? 0) : this.bytes.readUInt32BE(start);
  }

  /** Returns where it was. */
  #skip(count: number): number {
    if (this.at + count > this.bytes.length) throw damaged();
    return (this.at += count) - count;
  }
}

export function checkValueAt(bytes: Buffer, start: number): void {
  new Scanner(bytes, start).value();
}

export function checkSections(message: Buffer): void {
  for (const scanner = new Scanner(message, 0); scanner.at < message.length;) scanner.section();
}
