import { vi } from 'vitest';
import { pause } from '#core/base';
import { MOST_EVENTS_A_CALL, USUAL_BATCHES } from '../batch-size.js';
import { EventProcessorHost } from '../host.js';
import { ProcessorRunner } from '../processor/runner.js';
import { MemoryLog } from './memory-log.js';
import { MemoryStore } from './memory-store.js';

const silent = { debug() {}, info() {}, warn() {}, error() {} };

/** A linear congruential generator, so that a seed replays a run. */
export function seededRandom(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => (state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32;
}

/** Real hosts on a fake clock, log and store. The caller turns on vitest's fake timers. */
export class Simulation {
  log = new MemoryLog();
  workers = [];
  /** The chance that a call to the store is lost, and that its reply is. */
  lossRate = 0;
  #started = 0;

  constructor(processor, { seed = 1, store = new MemoryStore(), batches = USUAL_BATCHES } = {}) {
    Object.assign(this, { processor, store, batches, random: seededRandom(seed) });
  }

  startWorker() {
    const worker = { id: `w${this.#started++}`, kind: 'test', frozenUntilMs: 0 };
    const handler = new ProcessorRunner(this.processor, {
      settings: {},
      log: silent,
      maxJsonDepth: 64,
      maxMessageBytes: 1024,
      mostEventsACall: MOST_EVENTS_A_CALL,
      readTwins: (clientIds) => pause(3).then(() => clientIds.map(() => null)),
    });
    worker.host = new EventProcessorHost({
      worker,
      store: this.#storeOf(worker),
      source: this.log,
      confirm: () => pause(5).then(() => this.log.confirm()),
      handler,
      batches: this.batches,
      log: silent,
    });
    worker.host.start();
    this.workers.push(worker);
    return worker;
  }

  /** Nothing reaches it or leaves it meanwhile, and then everything does. */
  freeze(worker, ms) {
    worker.frozenUntilMs = Date.now() + ms;
  }

  kill(worker) {
    this.freeze(worker, Infinity);
    this.workers = this.workers.filter((other) => other !== worker);
  }

  stop(worker) {
    void worker.host.close();
    this.workers = this.workers.filter((other) => other !== worker);
  }

  run = (ms) => vi.advanceTimersByTimeAsync(ms);

  get owners() {
    return this.store.tasks.map(this.store.liveOwner);
  }

  #storeOf(worker) {
    const travel = async () => {
      await pause(this.random() * 40);
      while (Date.now() < worker.frozenUntilMs) await pause(worker.frozenUntilMs - Date.now());
      if (this.random() < this.lossRate) throw new Error('lost on the way');
    };
    const remote =
      (method) =>
      async (...args) => {
        await travel();
        const reply = await this.store[method](...args);
        await travel();
        return reply;
      };
    const methods = ['renew', 'claim', 'release', 'leave', 'load', 'commit', 'replays', 'report'];
    return {
      ...Object.fromEntries(methods.map((method) => [method, remote(method)])),
      watch: (onChange) => this.store.watch(onChange),
    };
  }
}
