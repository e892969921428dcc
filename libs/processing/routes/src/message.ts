import { clientIdOf } from '#core/api';
import { parseJson } from '#core/base';
import { deviceIdOf, moduleIdOf, propertiesOf, type LogRecord } from '#core/events';

type Headers = ReturnType<typeof propertiesOf>;

/** A record as a condition sees it. Headers and body are decoded only if the condition asks. */
export class Message {
  twin: object | undefined;
  #headers: Headers | undefined;
  #body: { readonly value: unknown } | undefined;

  constructor(
    readonly record: Pick<LogRecord, 'key' | 'headers' | 'body' | 'arrivalMs'>,
    private readonly maxJsonDepth: number,
  ) {}

  /** The device or module that sent it, or that it is about. */
  get clientId(): string {
    return clientIdOf(deviceIdOf(this.record) ?? '', moduleIdOf(this.record));
  }

  get headers(): Headers {
    return (this.#headers ??= propertiesOf(this.record));
  }

  /** Undefined unless it is JSON. */
  get body(): unknown {
    return (this.#body ??= { value: this.#parseBody() }).value;
  }

  property(lowerCaseName: string): string | null | undefined {
    const { properties } = this.headers;
    for (const name in properties) if (name.toLowerCase() === lowerCaseName) return properties[name];
    return undefined;
  }

  #parseBody(): unknown {
    const { body } = this.record;
    // JSON begins with an ASCII character or a byte order mark, so its first bytes show a wider encoding.
    const isWide = body[0] === 0 || body[1] === 0 || (body[0] ?? 0) >= 0xfe;
    try {
      return parseJson(isWide ? asUtf8(body, this.headers) : body, this.maxJsonDepth);
    } catch {
      return undefined;
    }
  }
}

function asUtf8(body: Buffer, { systemProperties }: Headers): Buffer {
  const width = /^utf-?(16|32)/i.exec(systemProperties['content-encoding'] ?? '')?.[1];
  if (!width) return body;
  const isBigEndian = body[0] === 0 || body[0] === 0xfe;
  if (width === '16') return Buffer.from((isBigEndian ? Buffer.from(body).swap16() : body).toString('utf16le'));
  const characters = Array.from({ length: body.length / 4 }, (_, index) =>
    String.fromCodePoint(isBigEndian ? body.readUInt32BE(4 * index) : body.readUInt32LE(4 * index)),
  );
  return Buffer.from(characters.join(''));
}
