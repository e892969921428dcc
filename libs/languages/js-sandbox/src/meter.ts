/**
 * QuickJS looks at the clock only between the steps of a script, so one built-in such as `indexOf` can run for hours.
 * This rewrites its WebAssembly so that every loop, its own included, burns fuel and must come back for more.
 */

const GLOBAL_SECTION = 6;
const CODE_SECTION = 10;
const HEADER_BYTES = 8;
const LOOP = 0x03;
const IF = 0x04;
const END = 0x0b;
const BR_TABLE = 0x0e;
const CALL = 0x10;
const CALL_INDIRECT = 0x11;
const PREFIX = 0xfc;
const GET = 0x23;
const SET = 0x24;
const CONSTANT = 0x41;
const F32_CONSTANT = 0x43;
const F64_CONSTANT = 0x44;
const LESS = 0x48;
const SUBTRACT = 0x6b;
const SHIFT_RIGHT = 0x76;
const MEMORY_COPY = 10;
const MEMORY_FILL = 11;
const I32 = 0x7f;
const MUTABLE = 1;
const NO_RESULT = 0x40;

/** These two globals follow the stack pointer that the module has. */
const FUEL = 1;
const BYTES = 2;
const NEW_GLOBAL = [I32, MUTABLE, CONSTANT, 0, END];
/** This charges a unit for each 16 bytes. Their number is on top of the stack, and is put back. */
const CHARGE_FOR_BYTES = [SET, BYTES, GET, BYTES, GET, FUEL, GET, BYTES, CONSTANT, 4, SHIFT_RIGHT, SUBTRACT, SET, FUEL];

class Reader {
  at = 0;

  constructor(readonly bytes: Uint8Array) {}

  get hasMore(): boolean {
    return this.at < this.bytes.length;
  }

  byte(): number {
    return this.bytes[this.at++]!;
  }

  /** Reads seven bits to a byte, the lowest first. */
  number(): number {
    const byte = this.byte();
    return byte < 0x80 ? byte : byte - 0x80 + 0x80 * this.number();
  }

  skipNumbers(count: number): void {
    while (count-- > 0) this.number();
  }

  /** Reads bytes that are preceded by their count. */
  sized(): Uint8Array {
    const size = this.number();
    return this.bytes.subarray(this.at, (this.at += size));
  }
}

const encoded = (number: number): number[] =>
  number < 0x80 ? [number] : [(number & 0x7f) | 0x80, ...encoded(number >> 7)];

function sized(parts: readonly Uint8Array[]): Uint8Array {
  const bytes = Buffer.concat(parts);
  return Buffer.concat([Uint8Array.from(encoded(bytes.length)), bytes]);
}

/** `refuel` is the index of an imported function that takes a number and gives the next amount of fuel, or throws. */
export function withMeter(wasm: Uint8Array, refuel: number): Uint8Array {
  const burn = [GET, FUEL, CONSTANT, 1, SUBTRACT, SET, FUEL];
  const refill = [GET, FUEL, CONSTANT, 0, LESS, IF, NO_RESULT, CONSTANT, 0, CALL, refuel, SET, FUEL, END];
  const chargeForLoop = Uint8Array.of(...burn, ...refill);
  const parts = [wasm.subarray(0, HEADER_BYTES)];
  for (const sections = new Reader(wasm.subarray(HEADER_BYTES)); sections.hasMore;) {
    const id = sections.byte();
    const section = sections.sized();
    let content = [section];
    if (id === GLOBAL_SECTION)
      content = [Uint8Array.of(BYTES + 1, ...section.subarray(1), ...NEW_GLOBAL, ...NEW_GLOBAL)];
    if (id === CODE_SECTION) {
      const bodies = new Reader(section);
      content = [Uint8Array.from(encoded(bodies.number()))];
      while (bodies.hasMore) content.push(meteredBody(bodies.sized(), chargeForLoop));
    }
    parts.push(Uint8Array.of(id), sized(content));
  }
  return Buffer.concat(parts);
}

function meteredBody(body: Uint8Array, chargeForLoop: Uint8Array): Uint8Array {
  const code = new Reader(body);
  const parts: Uint8Array[] = [];
  let copied = 0;
  const insert = (charge: Uint8Array, at: number) => parts.push(body.subarray(copied, (copied = at)), charge);
  // The local variables come first, as pairs of a count and a type.
  code.skipNumbers(2 * code.number());
  while (code.hasMore) {
    const start = code.at;
    const opcode = code.byte();
    skipOperands(code, opcode);
    if (opcode === LOOP) insert(chargeForLoop, code.at);
    else if (opcode === PREFIX && body[start + 1]! >= MEMORY_COPY) insert(Uint8Array.from(CHARGE_FOR_BYTES), start);
  }
  return sized([...parts, body.subarray(copied)]);
}

/** Knows the instructions that this build of QuickJS uses. */
function skipOperands(code: Reader, opcode: number): void {
  const isIn = (first: number, last: number) => opcode >= first && opcode <= last;
  if (opcode === PREFIX) {
    const operation = code.number();
    code.skipNumbers(operation === MEMORY_COPY ? 2 : operation === MEMORY_FILL ? 1 : 0);
  } else if (opcode === BR_TABLE) code.skipNumbers(code.number() + 1);
  else if (opcode === F32_CONSTANT || opcode === F64_CONSTANT) code.at += opcode === F32_CONSTANT ? 4 : 8;
  // Loads and stores.
  else if (isIn(0x28, 0x3e) || opcode === CALL_INDIRECT) code.skipNumbers(2);
  // Blocks, branches, variables, the memory's size and whole constants.
  else if (isIn(0x02, 0x04) || isIn(0x0c, 0x0d) || isIn(0x20, 0x24) || isIn(0x3f, 0x42) || opcode === CALL)
    code.number();
}
