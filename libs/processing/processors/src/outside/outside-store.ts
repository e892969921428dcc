import { Inject, Injectable } from '@nestjs/common';
import type { z } from 'zod';
import { parseInput, TidegateError } from '#core/base';
import { decodeHeaders } from '#core/events';
import { parseJson } from '#core/scanner';
import { twinReader } from '#devices/registry';
import { DEFINITION_STREAM_PREFIX, MAX_KEY_BYTES } from '#platform/kafka';
import { Database } from '#platform/postgres';
import { Settings } from '#platform/settings';
import {
  ConsumerGroups,
  LogEnds,
  PostgresCheckpointStore,
  READER_KIND,
  workerKindOf,
  type GroupEntity,
} from '#streams/groups';
import { STORE_CALLS, type Lease, type StoreAnswer, type StoreCall, type StoreRequest } from '#streams/leases';

/** Throws unless the caller has the permission. */
export type Demand = (permission: 'DataRead' | 'DataWrite') => void;

type Calls = { [Call in StoreCall]: (request: StoreRequest<Call>) => Promise<StoreAnswer<Call>> };

const invalid = (message: string) => new TidegateError('checkpoint.invalid', message);

/** The checkpoint store for a host in a user's own program. It runs the workers' own statements, within one group. */
@Injectable()
export class OutsideStore {
  constructor(
    private readonly database: Database,
    private readonly groups: ConsumerGroups,
    private readonly store: PostgresCheckpointStore,
    private readonly ends: LogEnds,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  /** Takes and gives JSON values. */
  async call(name: string, call: StoreCall, body: unknown, demand: Demand): Promise<unknown> {
    const group = await this.groups.get(name);
    if (group.kind !== READER_KIND)
      throw new TidegateError(
        'group.conflict',
        `"${name}" belongs to a ${group.kind} of the hub.`,
        'Create a group for your program.',
      );
    if (group.stream.startsWith(DEFINITION_STREAM_PREFIX)) demand('DataRead');
    const { request, answer } = STORE_CALLS[call] as Record<'request' | 'answer', z.ZodType>;
    return answer.encode(await this.#callsFor(group, demand)[call](parseInput(request, body, 'body') as never));
  }

  #callsFor(group: GroupEntity, demand: Demand): Calls {
    const { store } = this;
    const workerOf = (id: string) => ({ id, kind: workerKindOf(group) });
    // A lease of another group, such as a deleted one of this name, gets an epoch that no task has.
    const own = (lease: Lease) => (lease.groupId === group.id ? lease : { groupId: group.id, task: -1, epoch: -1 });
    const nothing = () => null;
    return {
      renew: ({ worker, leaseMs }) => store.renew(workerOf(worker), leaseMs),
      claim: ({ worker, seen }) => store.claim(workerOf(worker), seen.map(own)),
      release: ({ lease }) => store.release(own(lease)).then(nothing),
      leave: ({ worker }) => store.leave(workerOf(worker)).then(nothing),
      load: ({ lease }) =>
        store.load(own(lease)).then((found) => (found ? { ...found, state: [...found.state] } : null)),
      replays: ({ lease }) => store.replays(own(lease)),
      report: ({ lease, problem }) => store.report(own(lease), problem).then(nothing),
      twins: ({ clientIds }) => twinReader(this.database)(clientIds),
      confirm: () => this.ends.confirm(group.stream),
      commit: (request) => {
        if (request.checkpoint.effects.some(({ kind }) => kind === 'events')) demand('DataWrite');
        if (request.lease.groupId === group.id) this.#assertSound(group, request);
        return store.commit(own(request.lease), request.checkpoint);
      },
    };
  }

  /** What the hub's own workers can be trusted with, since others read it later. */
  #assertSound(group: GroupEntity, { lease, checkpoint }: StoreRequest<'commit'>): void {
    const { maxMessageBytes, maxJsonDepth } = this.settings;
    const { positions, deadLetters, effects, state } = checkpoint;
    const emits = effects.flatMap((effect) => (effect.kind === 'events' ? [...effect.events] : []));
    const places = [...positions, ...deadLetters.map(({ record }) => record)];
    if (
      positions.length !== 1 ||
      places.some(({ stream, partition }) => stream !== group.stream || partition !== lease.task)
    )
      throw invalid(`The lease is for partition ${lease.task} of "${group.stream}" alone.`);
    if (new Set(state.map(([key]) => key)).size < state.length) throw invalid('A key of the state comes twice.');
    if (emits.some(({ key, body }) => body.length > maxMessageBytes || (key?.length ?? 0) > maxMessageBytes))
      throw new TidegateError('event.too_large', `An emitted event is over the limit of ${maxMessageBytes} bytes.`);
    if (emits.some(({ key }) => key && key.length > MAX_KEY_BYTES))
      throw new TidegateError('event.too_large', `An emitted event's key is over the limit of ${MAX_KEY_BYTES} bytes.`);
    for (const effect of effects)
      if (effect.kind === 'command' && effect.isJson) parseJson(effect.body, Math.max(maxJsonDepth, 1000));
    try {
      for (const { record } of deadLetters) decodeHeaders(record.headers);
    } catch {
      throw invalid("A dead letter's headers are not in Kafka's encoding.");
    }
  }
}
