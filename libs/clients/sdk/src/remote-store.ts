import type { z } from 'zod';
import {
  STORE_CALLS,
  type Checkpoint,
  type CheckpointStore,
  type Confirm,
  type Lease,
  type ReadTwins,
  type StoreAnswer,
  type StoreCall,
  type StoreRequest,
  type Worker,
} from '#streams/leases';
import type { HubApi } from './hub-api.js';

/** Leases and checkpoints through the hub's API, so that no database credentials leave the hub. */
export class RemoteStore implements CheckpointStore {
  constructor(
    private readonly api: HubApi,
    private readonly group: string,
  ) {}

  renew({ id }: Worker, leaseMs: number) {
    return this.#call('renew', { worker: id, leaseMs });
  }

  async claim({ id }: Worker, seen: readonly Lease[]) {
    return [...(await this.#call('claim', { worker: id, seen }))];
  }

  async release(lease: Lease) {
    await this.#call('release', { lease });
  }

  async leave({ id }: Worker) {
    await this.#call('leave', { worker: id });
  }

  /** The hub does not call back, so news comes with the next round. */
  watch() {}

  async load(lease: Lease) {
    const found = await this.#call('load', { lease });
    return found ? { ...found, state: new Map(found.state) } : undefined;
  }

  commit(lease: Lease, checkpoint: Checkpoint) {
    return this.#call('commit', { lease, checkpoint: checkpoint as StoreRequest<'commit'>['checkpoint'] });
  }

  async replays(lease: Lease) {
    return [...(await this.#call('replays', { lease }))];
  }

  async report(lease: Lease, problem: string | null) {
    await this.#call('report', { lease, problem });
  }

  readonly readTwins: ReadTwins = (clientIds) => this.#call('twins', { clientIds });

  /** The hub knows the group's stream. */
  readonly confirm: Confirm = () => this.#call('confirm', {});

  async #call<Call extends StoreCall>(call: Call, body: StoreRequest<Call>): Promise<StoreAnswer<Call>> {
    const { request, answer } = STORE_CALLS[call] as Record<'request' | 'answer', z.ZodType>;
    const sent = { name: this.group, call, body: request.encode(body) };
    return answer.decode(
      await this.api.call('POST /api/consumer-groups/:name/leases/:call', sent),
    ) as StoreAnswer<Call>;
  }
}
