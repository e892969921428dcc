import { fork, type ChildProcess } from 'node:child_process';
import path from 'node:path';
import { createInterface } from 'node:readline';
import type { Writable } from 'node:stream';
import { errorText, must, type Log } from '#core/base';
import { DeadlineError, TaskLostError, type ReadTwins } from '#streams/leases';
import { BYTES_FD, type Call, type FromChild, type Setup, type ToChild } from './messages.js';

export interface SandboxOptions {
  readonly setup: Setup;
  readonly heapMb: number;
  readonly log: Log;
  readonly readTwins: ReadTwins;
}

/** What describes the machine. The rest of the worker's environment holds the passwords of Kafka and Postgres. */
const INHERITED = [
  'PATH',
  'HOME',
  'TMPDIR',
  'TZ',
  'LANG',
  'OPENSSL_CONF',
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'NODE_EXTRA_CA_CERTS',
];

interface Waiting {
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: Error) => void;
  readonly onOutsideCall: (() => void) | undefined;
  readonly deadline: NodeJS.Timeout;
}

/** One life of a processor's child process. A missed deadline or a crash ends it, and fails every call in flight. */
export class SandboxProcess {
  fate: string | undefined;
  readonly #child: ChildProcess;
  /** Like a send, a write fails only when the child has exited. */
  readonly #bytes: Writable;
  readonly #waiting = new Map<number, Waiting>();
  #nextId = 0;

  constructor(private readonly options: SandboxOptions) {
    const { setup, heapMb, log } = options;
    this.#child = fork(new URL('./child.js', import.meta.url), {
      cwd: path.dirname(setup.file),
      env: Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
      execArgv: [`--max-old-space-size=${heapMb}`],
      serialization: 'advanced',
      stdio: ['ignore', 'pipe', 'pipe', 'ipc', 'pipe'],
    });
    this.#bytes = (this.#child.stdio[BYTES_FD] as Writable).on('error', () => {});
    createInterface(must(this.#child.stdout, 'its output is piped')).on('line', (line) => log.info(line));
    createInterface(must(this.#child.stderr, 'its output is piped')).on('line', (line) => line && log.warn(line));
    this.#child.on('message', (message: FromChild) => this.#receive(message));
    this.#child.on('error', (error) => this.end(`The processor could not be run: ${error.message}.`));
    this.#child.on('exit', (code, signal) => {
      const hint =
        signal === 'SIGABRT' ? `, most likely at its heap limit of ${heapMb} MB (TIDEGATE_PROCESSOR_HEAP_MB)` : '';
      this.end(`The processor exited with ${signal ?? `code ${code}`}${hint}.`);
    });
    this.send({ kind: 'setup', setup });
  }

  call(call: Call, onOutsideCall?: () => void): Promise<unknown> {
    const { deadlineMs } = this.options.setup;
    const id = this.#nextId++;
    return new Promise((resolve, reject) => {
      const overdue = () => {
        const error = new DeadlineError(
          `The processor missed its deadline of ${deadlineMs / 1000} s (TIDEGATE_PROCESSOR_DEADLINE_SECONDS).`,
          deadlineMs,
        );
        this.#take(id)?.reject(error);
        this.end(error.message);
      };
      this.#waiting.set(id, { resolve, reject, onOutsideCall, deadline: setTimeout(overdue, deadlineMs) });
      this.send({ kind: 'call', id, call });
    });
  }

  /** A send fails only when the child has exited, and that is reported by itself. */
  send(message: ToChild): void {
    this.#child.send(message, () => {});
  }

  /** A message would copy them twice on either side. They must stay as they are until the call has ended. */
  sendBytes(pieces: readonly Buffer[]): void {
    this.#bytes.cork();
    for (const piece of pieces) this.#bytes.write(piece);
    this.#bytes.uncork();
  }

  end(fate: string, retryable = false): void {
    this.fate ??= fate;
    this.#child.kill('SIGKILL');
    for (const id of this.#waiting.keys())
      this.#take(id)?.reject(Object.assign(new TaskLostError(this.fate), { retryable }));
  }

  #receive(message: FromChild): void {
    if ('hasCalledOutside' in message && message.hasCalledOutside) this.#waiting.get(message.id)?.onOutsideCall?.();
    switch (message.kind) {
      case 'stalledOutside':
        return this.#waiting.get(message.id)?.onOutsideCall?.();
      case 'log':
        return this.options.log[message.level](message.message);
      case 'crashed':
        return this.end(message.reason, message.retryable);
      case 'readTwins':
        return void this.#sendTwins(message.id, message.clientIds);
      case 'done':
        return this.#take(message.id)?.resolve(message.result);
      case 'failed': {
        const { message: text, isTaskLost, ...members } = message.failure;
        return this.#take(message.id)?.reject(
          Object.assign(isTaskLost ? new TaskLostError(text) : new Error(text), members),
        );
      }
    }
  }

  async #sendTwins(id: number, clientIds: readonly string[]): Promise<void> {
    try {
      this.send({ kind: 'twins', id, twins: await this.options.readTwins(clientIds) });
    } catch (error) {
      this.send({ kind: 'noTwins', id, reason: errorText(error) });
    }
  }

  #take(id: number): Waiting | undefined {
    const waiting = this.#waiting.get(id);
    this.#waiting.delete(id);
    clearTimeout(waiting?.deadline);
    return waiting;
  }
}
