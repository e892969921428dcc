import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { must, withinMs } from '#core/base';
import { Database, type Sql } from '#platform/postgres';
import { Chores, Logger } from '#platform/service';
import { LARGE_BYTES } from './in-hand.js';
import { Relay, RESERVED_MS } from './relay.js';
import { OUTBOX_CHANNEL, type Batch, type Sender } from './sender.js';

const LAST_TRIES_MS = 2000;
const A_BATCH = { items: 100, length: 256 * 1024 };

/** A batch is deleted with its group, its stream or its channel. */
type Owner = { readonly groupId: number } | { readonly stream: string } | { readonly channel: string };

/** What must leave Postgres is stored with the transaction that causes it, and sent afterwards. So a crash loses none. */
@Injectable()
export class Outbox implements OnApplicationShutdown {
  readonly #relays = new Map<string, Relay>();

  constructor(
    private readonly database: Database,
    private readonly chores: Chores,
    private readonly log: Logger,
  ) {}

  /** From now on this process can add batches of the sender's kind, and helps to send those of all processes. */
  serve(sender: Sender): void {
    this.#relays.set(sender.kind, new Relay(sender, this.database, this.log, this.chores));
  }

  /** A writer waits for this before the transaction in which it adds so many bytes. */
  room(kind: string, bytes: number): Promise<void> {
    return this.#relayFor(kind).inHand.room(bytes);
  }

  async add(sql: Sql, batch: Batch & Owner): Promise<void> {
    const { kind, origin, destination, target, contentType, payload, items } = batch;
    const relay = this.#relayFor(kind);
    const reservedMs = payload.length >= LARGE_BYTES ? RESERVED_MS : null;
    const { groupId, stream, channel } = { groupId: null, stream: null, channel: null, ...batch };
    const owner = [groupId, stream, channel];
    const stored = await sql.rows<{ id: number }>(
      `INSERT INTO outbox (kind, origin, destination, target, content_type, payload, items, group_id, stream, channel,
                           next_try_at)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, coalesce(now() + $11 * interval '1 ms', '-infinity'))
       RETURNING id`,
      [kind, origin, destination, JSON.stringify(target), contentType, payload, items, ...owner, reservedMs],
    );
    // A transaction that seems to have failed may only have lost its answer.
    for (const { id } of stored) sql.onEnd(() => relay.handOver(id, payload));
  }

  /** Adds JSON values to a queue, in as few batches as they need. */
  async addItems(sql: Sql, queue: Omit<Batch, 'payload' | 'items'> & Owner, bodies: readonly string[]): Promise<void> {
    for (const batch of batchesOf(bodies))
      await this.add(sql, { ...queue, payload: Buffer.from(`[${batch.join()}]`), items: batch.length });
  }

  /** The tasks have ended by now, and what they stored last must not wait until another process looks by itself. */
  async onApplicationShutdown(): Promise<void> {
    await withinMs(LAST_TRIES_MS, Promise.all([...this.#relays.values()].map((relay) => relay.settled())));
    await this.database.notify(OUTBOX_CHANNEL).catch(() => {});
  }

  #relayFor(kind: string): Relay {
    return must(this.#relays.get(kind), `this service has a sender for a ${kind}`);
  }
}

function batchesOf(bodies: readonly string[]): string[][] {
  const batches: string[][] = [];
  let length = 0;
  for (const body of bodies) {
    const last = batches.at(-1);
    length += body.length;
    if (last && last.length < A_BATCH.items && length <= A_BATCH.length) last.push(body);
    else {
      batches.push([body]);
      length = body.length;
    }
  }
  return batches;
}

/** Sends what waits for one of a group's destinations to its new target. */
export async function retarget(sql: Sql, groupId: number, to: Pick<Batch, 'kind' | 'destination' | 'target'>) {
  await sql.rows(
    `UPDATE outbox SET target = $4, refusals = 0
     WHERE kind = $1 AND origin = $2 AND lower(destination) = lower($3) AND target::text <> $4::json::text`,
    [to.kind, groupId, to.destination, JSON.stringify(to.target)],
  );
}

/** Makes every batch due, whoever may have locked it. It is for a restore, when no service runs. */
export async function unlockOutbox(sql: Sql): Promise<void> {
  await sql.rows('UPDATE outbox SET next_try_at = DEFAULT');
}
