import { errorText, isJsonObject, plainText, type JsonObject } from '#core/base';
import {
  finishesWithin,
  Interpreter,
  loadQuickJs,
  Thrown,
  type Handle,
  type Realm,
  type StartQuickJs,
} from '#languages/js-sandbox';
import { DecodeError } from './reading.js';

const DEADLINE_MS = 500;
const HEAP_MB = 16;

/** Runs after the user's script, and gives the function that we call. Older codecs define `Decoder` or `Decode`. */
const DRIVER = `(function () {
  var decode =
    typeof decodeUplink === 'function' ? decodeUplink
    : typeof Decoder === 'function' ? function (input) { return { data: Decoder(input.bytes, input.fPort) }; }
    : typeof Decode === 'function' ? function (input) { return { data: Decode(input.fPort, input.bytes, {}) }; }
    : undefined;
  if (!decode) throw new Error('It defines no function decodeUplink');
  return function (text) {
    var input = JSON.parse(text);
    input.recvTime = new Date(input.recvTime);
    return JSON.stringify(decode(input)) || 'null';
  };
})()`;

interface Started {
  readonly interpreter: Interpreter;
  readonly realm: Realm;
  call?: Handle;
}

/** A LoRaWAN codec in the sandbox. It sees nothing but its input, whose time is its clock. */
export class UplinkScript {
  /** Throws a `DecodeError` for a script that cannot run. */
  static async load(source: string): Promise<UplinkScript> {
    const script = new UplinkScript(source, await loadQuickJs());
    script.#run(() => '');
    return script;
  }

  #started: Started | undefined;
  #nowMs = 0;

  private constructor(
    private readonly source: string,
    private readonly start: StartQuickJs,
  ) {}

  decode(bytes: Buffer, fPort: number, recvTime: number): JsonObject {
    this.#nowMs = recvTime;
    const input = JSON.stringify({ bytes: [...bytes], fPort, recvTime, variables: {} });
    const result: unknown = JSON.parse(
      this.#run(({ interpreter, realm }, call) => interpreter.ask(realm, call, input)),
    );
    const { data, errors } = isJsonObject(result) ? result : ({} as JsonObject);
    if (Array.isArray(errors) && errors.length > 0) throw new DecodeError(`The script refused it: ${errors.join(' ')}`);
    if (!isJsonObject(data)) throw new DecodeError('The script gave no object as "data".');
    return data;
  }

  /** A pause of the whole process must not be blamed on the script, so one that had no processor time tries again. */
  #run(work: (started: Started, call: Handle) => string): string {
    for (;;) {
      const usage = process.cpuUsage();
      let result = '';
      if (finishesWithin(DEADLINE_MS, () => (result = this.#guarded(work)))) return result;
      this.#started = undefined;
      const { user, system } = process.cpuUsage(usage);
      if (user + system > (DEADLINE_MS * 1000) / 4)
        throw new DecodeError(`The script ran for more than ${DEADLINE_MS} ms.`);
    }
  }

  #guarded(work: (started: Started, call: Handle) => string): string {
    const started = (this.#started ??= this.#begin());
    const { interpreter, realm } = started;
    try {
      if (!started.call) interpreter.evaluate(realm, this.source, 'script');
      return work(started, (started.call ??= interpreter.evaluate(realm, DRIVER, 'driver')));
    } catch (error) {
      if (!(error instanceof Thrown) || !started.call) this.#started = undefined;
      if (interpreter.isOutOfMemory) throw new DecodeError(`The script needed more than ${HEAP_MB} MB.`);
      const thrown: unknown =
        error instanceof Thrown ? error.handle.consume((handle) => realm.dump(handle) as unknown) : error;
      throw new DecodeError(`The script failed: ${plainText(describe(thrown), 300)}.`);
    }
  }

  #begin(): Started {
    const interpreter = new Interpreter(this.start, () => this.#nowMs, HEAP_MB * 1024 * 1024);
    return { interpreter, realm: interpreter.newRealm() };
  }
}

function describe(thrown: unknown): string {
  if (!isJsonObject(thrown) || typeof thrown.message !== 'string') return errorText(thrown);
  const line = /script:(\d+)/.exec(String(thrown.stack))?.[1];
  return `${thrown.message}${line ? `, at line ${line}` : ''}`;
}
