import { clientIdOf } from '#core/api';
import { getOrAdd } from '#core/base';
import { headerFinder, identityIn, propertyFinder, RecordView, type NewRecord } from '#core/events';
import { Bytes, JsonFault, type Scanner } from '#core/scanner';
import { memberAt, type Step } from '#languages/hub-query';
import { newScanner, pathIn } from './json-paths.js';

/** Gives something of the record that a `Message` shows. */
export type Getter = () => unknown;

/** Clearing the scanner costs as much as a small body, so it is done once for this many. */
const ROWS = 256;
const NO_BYTES = Buffer.alloc(0);
const NO_RECORD = { stream: '', partition: 0, offset: 0, arrivalMs: 0, key: null, headers: NO_BYTES, body: NO_BYTES };
const contentEncodingOf = headerFinder('content-encoding');

/** Gives the device or module that sent it, or that it is about. */
export const senderOf = (record: NewRecord): string => identityIn(record, clientIdOf);

/**
 * Shows one record after another to any number of conditions. Each part of a record is read when the first of them asks
 * for it, and one scan of the body finds the paths of all.
 */
export class Message {
  /** These are by client id. */
  twins: ReadonlyMap<string, object> = new Map();
  #record = RecordView.of(NO_RECORD);
  #shown = 0;
  readonly #scanner: Scanner;
  /** This is the body's row in the scanner, once it has been scanned. */
  #row = -1;
  readonly #getters = new Map<string, Getter>();

  constructor(maxJsonDepth: number, { ignoresCase = false } = {}) {
    this.#scanner = newScanner(maxJsonDepth, ignoresCase);
  }

  show(record: RecordView): void {
    this.#record = record;
    this.#shown++;
    this.#row = -1;
  }

  /** Takes the body as several events if it is an array or has lines, and shows the first. Gives how many there are. */
  split(): number {
    this.#row = this.#scan(true);
    return this.#scanner.size - this.#row;
  }

  showNextEvent(): void {
    this.#shown++;
    this.#row++;
  }

  /** A body that is not JSON has no values. */
  body(steps: readonly Step[]): Getter {
    return this.#shared(['body', ...steps], () => {
      const valueIn = pathIn(this.#scanner, steps);
      return () => valueIn(this.#row < 0 ? (this.#row = this.#scan(false)) : this.#row);
    });
  }

  twin(steps: readonly Step[]): Getter {
    const twin = this.ofRecord(['twin'], (record) => this.twins.get(senderOf(record)));
    return () => memberAt(twin(), steps);
  }

  header(name: string): Getter {
    return this.ofRecord(['header', name], headerFinder(name));
  }

  property(lowerCaseName: string): Getter {
    return this.ofRecord(['property', lowerCaseName], propertyFinder(lowerCaseName));
  }

  arrival(): Getter {
    return this.ofRecord(['arrival'], ({ arrivalMs }) => new Date(arrivalMs).toISOString());
  }

  /** Gives a value that is worked out once for each event. */
  ofRecord(name: readonly Step[], read: (record: RecordView) => unknown): Getter {
    return this.#shared(name, () => read);
  }

  #shared(name: readonly Step[], make: () => (record: RecordView) => unknown): Getter {
    return getOrAdd(this.#getters, JSON.stringify(name), () => {
      const read = make();
      let readAt = -1;
      let value: unknown;
      return () => {
        if (readAt !== this.#shown) value = read(this.#record);
        readAt = this.#shown;
        return value;
      };
    });
  }

  #scan(isSplit: boolean): number {
    const scanner = this.#scanner;
    const record = this.#record;
    const { bytes, bodyAt, headersAt } = record;
    if (scanner.size >= ROWS) scanner.clear();
    // JSON begins with an ASCII character or a byte order mark, so its first bytes show a wider encoding.
    const isWide = bytes[bodyAt] === 0 || bytes[bodyAt + 1] === 0 || bytes[bodyAt]! >= 0xfe;
    const first = scanner.size;
    try {
      if (isWide) {
        const body = asUtf8(record);
        this.#add(new Bytes(body), 0, body.length, isSplit);
      } else this.#add(Bytes.of(bytes), bodyAt, headersAt, isSplit);
      return first;
    } catch (error) {
      // Bytes that are not in the encoding that they name give a `RangeError`.
      if (error instanceof JsonFault || error instanceof RangeError) return scanner.addNothing();
      throw error;
    }
  }

  #add(source: Bytes, start: number, end: number, isSplit: boolean): void {
    if (isSplit) this.#scanner.addEvents(source, start, end);
    else this.#scanner.addValue(source, start, end);
  }
}

function asUtf8(record: NewRecord): Buffer {
  const { body } = record;
  const width = /^utf-?(16|32)/i.exec(contentEncodingOf(record) ?? '')?.[1];
  if (!width) return body;
  const isBigEndian = body[0] === 0 || body[0] === 0xfe;
  if (width === '16') return Buffer.from((isBigEndian ? Buffer.from(body).swap16() : body).toString('utf16le'));
  const characters = Array.from({ length: body.length / 4 }, (_, index) =>
    String.fromCodePoint(isBigEndian ? body.readUInt32BE(4 * index) : body.readUInt32LE(4 * index)),
  );
  return Buffer.from(characters.join(''));
}
