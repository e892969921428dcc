// The entry point of the process that runs one user's processor.
import { readSync } from 'node:fs';
import path from 'node:path';
import { unescape } from 'node:querystring';
import { Worker } from 'node:worker_threads';
import { createJiti } from 'jiti';
import { errorText, type Log } from '#core/base';
import { isPassing, ProcessorRunner, TaskLostError, type Processor, type ReadTwins, type Task } from '#streams/leases';
import { watchConnections } from './broken-connections.js';
import { BYTES_FD, type Call, type Failure, type FromChild, type Setup, type ToChild } from './messages.js';
import { packOutcome, type PackedOutcome } from './packed-outcome.js';
import { unpack, type PackedRecords } from './packed-records.js';

let stepsRunning = 0;
const hasBrokenConnection = watchConnections(() => stepsRunning > 0);
const mayPass = (error: unknown) => isPassing(error) || hasBrokenConnection();

const send = (message: FromChild, then?: () => void) => void process.send?.(message, () => then?.());
const crash = (reason: string, error: unknown) =>
  send({ kind: 'crashed', reason, retryable: mayPass(error) }, () => process.exit(1));
const logAt = (level: keyof Log) => (message: string) => send({ kind: 'log', level, message });
const log: Log = { debug: logAt('debug'), info: logAt('info'), warn: logAt('warn'), error: logAt('error') };

const stops = new Map<string, AbortController>();
let runner: Promise<ProcessorRunner>;
let deadlineMs: number;

/** Node's names for a socket, a lookup of a name, a call to the file system and a child process. */
const OUTSIDE_RESOURCE = /^(TCP|UDP|Connect|GetAddrInfo|FSReq|Process)/;

/** The child has no way to Postgres, so its worker reads for it. */
const twinReads = new Map<number, (answer: ToChild & { kind: 'twins' | 'noTwins' }) => void>();
let nextReadId = 0;

const readTwins: ReadTwins = (clientIds) =>
  new Promise((resolve, reject) => {
    const id = nextReadId++;
    twinReads.set(id, (answer) => {
      twinReads.delete(id);
      if (answer.kind === 'twins') resolve(answer.twins);
      else reject(new Error(answer.reason));
    });
    send({ kind: 'readTwins', id, clientIds });
  });

async function load({ file, ...options }: Setup): Promise<ProcessorRunner> {
  const jiti = createJiti(file, { fsCache: false });
  const exported = await jiti
    .import<Processor | (new () => Processor) | undefined>(file, { default: true })
    .catch((error) => {
      throw new Error(`Cannot load ${path.basename(file)}: ${errorText(error).replace(/\s*\n\s*/g, ' ')}`);
    });
  const processor =
    typeof exported === 'function' && /^class\b/.test(String(exported))
      ? new exported()
      : (exported as Processor | undefined);
  if (typeof processor?.processEvents !== 'function') {
    throw new Error(`The default export of ${path.basename(file)} has no processEvents method.`);
  }
  return new ProcessorRunner(processor, { ...options, log, readTwins });
}

async function answer(id: number, { step, task, input }: Call): Promise<void> {
  if (step === 'open') stops.set(task.id, new AbortController());
  const signal = stops.get(task.id)?.signal ?? AbortSignal.abort();
  if (step === 'close') {
    stops.get(task.id)?.abort();
    stops.delete(task.id);
  }
  let hasCalledOutside = false;
  const onOutsideCall = () => (hasCalledOutside = true);
  const stall = setTimeout(() => reportStall(id), deadlineMs / 2);
  stepsRunning++;
  try {
    const whole = { ...task, signal, onOutsideCall };
    const result = await (step === 'process'
      ? processPacked(whole, input as PackedRecords)
      : (await runner)[step](whole, input as never));
    send({ kind: 'done', id, result, hasCalledOutside });
  } catch (error) {
    send({ kind: 'failed', id, failure: describe(error), hasCalledOutside });
  } finally {
    stepsRunning--;
    clearTimeout(stall);
  }
}

async function processPacked(task: Task, packed: PackedRecords): Promise<PackedOutcome> {
  const records = unpack(packed, receiveBytes(packed.byteLength));
  return packOutcome(await (await runner).process(task, records));
}

/** They are on their way already. Each batch has a buffer of its own, since the user's code may keep a body. */
function receiveBytes(length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  for (let at = 0; at < length;) {
    const read = readSync(BYTES_FD, bytes, at, length - at, null);
    if (read === 0) process.exit();
    at += read;
  }
  return bytes;
}

/** The deadline ends this process, so it tells beforehand if it waits for a service. Code that loops or hangs tells nothing. */
function reportStall(id: number): void {
  if (process.getActiveResourcesInfo().some((name) => OUTSIDE_RESOURCE.test(name)))
    send({ kind: 'stalledOutside', id });
}

let lastStack: string | undefined;

/** Adds the place in the user's own code. The whole stack goes to the log, once for a run of the same error. */
function explain(error: unknown): string {
  const stack = error instanceof Error ? error.stack : undefined;
  const ownFolder = `${process.cwd()}/`;
  const frame = stack
    ?.split('\n')
    .find((line) => /^\s+at /.test(line) && unescape(line).includes(ownFolder) && !line.includes('/node_modules/'));
  if (!stack || !frame) return errorText(error);
  if (stack !== lastStack) for (const line of stack.split('\n')) log.warn(line);
  lastStack = stack;
  return `${errorText(error)} (at ${/[^/]+:\d+(?=:\d+\)?$)/.exec(frame)?.[0]})`;
}

function describe(error: unknown): Failure {
  const { name, stack, code } = Object(error) as Record<string, unknown>;
  const text = (value: unknown) => (typeof value === 'string' ? value : undefined);
  return {
    message: explain(error) + (!isPassing(error) && hasBrokenConnection() ? ' One of its connections is broken.' : ''),
    name: text(name),
    stack: text(stack),
    code: text(code),
    retryable: mayPass(error),
    isTaskLost: error instanceof TaskLostError,
  };
}

function setUp(setup: Setup): void {
  deadlineMs = setup.deadlineMs;
  runner = load(setup);
  runner.catch((error) => crash(errorText(error), error));
}

process.on('message', (message: ToChild) => {
  if (message.kind === 'setup') setUp(message.setup);
  else if (message.kind === 'call') void answer(message.id, message.call);
  else if (message.kind === 'abort') stops.get(message.taskId)?.abort();
  else twinReads.get(message.id)?.(message);
});
process.on('uncaughtException', (error) => crash(`The processor crashed: ${explain(error)}`, error));
process.on('disconnect', () => process.exit());

// Ctrl-C reaches the whole process group, and the worker still has `close` to call.
process.on('SIGINT', () => {});

// Code that is stuck in a loop never sees the disconnect, so a thread ends the process once its worker is gone.
const WATCHDOG = `setInterval(() => process.ppid === ${process.ppid} || process.kill(process.pid, 'SIGKILL'), 500)`;
new Worker(WATCHDOG, { eval: true }).unref();
