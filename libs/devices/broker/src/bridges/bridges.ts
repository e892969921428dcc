import { randomBytes, X509Certificate } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { BRIDGE, type BridgeChange, type BridgeView, type NewBridge, type TopicRights } from '#core/api';
import { TidegateError } from '#core/base';
import { covers, overlaps } from '#core/device-model';
import { Database, refusingDuplicate, type Sql } from '#platform/postgres';
import type { ResourceStore, Stored, Transaction } from '#platform/resources';
import { WebhookGuard } from '#streams/outbox';
import { BRIDGES_CHANNEL, bridgeViews, clientIdOfBridge } from './bridge-leases.js';

const invalid = (member: string, message: string, remedy?: string) =>
  new TidegateError('bridge.invalid', message, remedy, { member });

/** The catalogue of bridges to other brokers. */
@Injectable()
export class Bridges implements ResourceStore<typeof BRIDGE> {
  readonly kind = BRIDGE;

  constructor(
    private readonly database: Database,
    private readonly guard: WebhookGuard,
  ) {}

  async read(sql: Sql): Promise<Stored<NewBridge>[]> {
    return (await bridgeViews(sql)).map(({ connected, problem, ...resource }) => ({ name: resource.name, resource }));
  }

  list(): Promise<BridgeView[]> {
    return bridgeViews(this.database);
  }

  async get(name: string): Promise<BridgeView> {
    const bridge = (await this.list()).find((each) => each.name === name);
    if (!bridge) throw notFound(name);
    return bridge;
  }

  /** Its id at the other broker ends in random letters, since two hubs may have a bridge of one name. */
  async create({ sql }: Transaction, { name, ...terms }: NewBridge): Promise<void> {
    await this.#check(sql, terms);
    const clientId = `tidegate-${name}-${randomBytes(3).toString('hex')}`;
    await sql
      .rows('INSERT INTO bridges (name, terms, client_id) VALUES ($1, $2, $3)', [name, terms, clientId])
      .catch(refusingDuplicate('bridge.exists', `The bridge "${name}" exists already.`));
    await sql.notify(BRIDGES_CHANNEL);
  }

  async update({ sql }: Transaction, name: string, { name: _, ...terms }: BridgeChange): Promise<void> {
    await this.#check(sql, terms);
    const statement =
      'UPDATE bridges SET terms = $2, revision = DEFAULT, is_connected = false, problem = NULL WHERE name = $1 RETURNING name';
    if ((await sql.rows(statement, [name, terms])).length === 0) throw notFound(name);
    await sql.notify(BRIDGES_CHANNEL);
  }

  async delete({ sql }: Transaction, name: string): Promise<void> {
    const [gone] = await sql.rows<{ policy: string }>(
      `DELETE FROM bridges WHERE name = $1 RETURNING terms->>'policy' AS policy`,
      [name],
    );
    if (!gone) throw notFound(name);
    await sql.rows('DELETE FROM mqtt_sessions WHERE policy = $1 AND client_id = $2', [
      gone.policy,
      clientIdOfBridge(name),
    ]);
    await sql.notify(BRIDGES_CHANNEL);
  }

  async #check(sql: Sql, terms: Omit<NewBridge, 'name'>): Promise<void> {
    if (terms.subscribe.length + terms.publish.length === 0)
      throw invalid('subscribe', 'It has no filter, and so would carry nothing.');
    if (terms.password && !terms.userName) throw invalid('userName', 'A password needs a user name.');
    if (terms.ca !== undefined) assertCertificate(terms.ca);
    const [policy] = await sql.rows<{ topics: TopicRights | null }>('SELECT topics FROM policies WHERE name = $1', [
      terms.policy,
    ]);
    if (!policy)
      throw invalid('policy', `There is no policy "${terms.policy}".`, 'Create it, with the topics of the bridge.');
    const fault = faultOfRights(terms, policy.topics ?? undefined);
    if (fault) throw invalid('policy', fault);
    await this.guard.assertReachable(terms.url, 'bridge');
  }
}

/** What it brings is published here, and a message that the policy refused would come again for ever. */
export function faultOfRights({ policy, subscribe, publish }: Omit<NewBridge, 'name'>, topics?: TopicRights) {
  const brought = subscribe.find((filter) => !topics?.publish.some((granted) => covers(granted, filter)));
  if (brought) return `The bridge brings "${brought}", and the policy "${policy}" may not publish to all of that.`;
  const carried = publish.find((filter) => !topics?.subscribe.some((granted) => overlaps(granted, filter)));
  return carried && `The bridge carries "${carried}", and the policy "${policy}" may not subscribe to it.`;
}

function assertCertificate(pem: string): void {
  try {
    new X509Certificate(pem);
  } catch {
    throw invalid('ca', 'The CA is no certificate in PEM.');
  }
}

const notFound = (name: string) => new TidegateError('bridge.not_found', `There is no bridge "${name}".`);
