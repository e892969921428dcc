import pg from 'pg';
import type { DefinitionView } from '#core/api';
import { exactJson, parseExact, type JsonObject } from '#core/base';
import type { HubApi } from './hub-api.js';

export async function querySql(url: string, statement: string, parameters?: unknown[]): Promise<JsonObject[]> {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query<JsonObject>(statement, parameters).finally(() => client.end())).rows;
}

/** A definition on a running hub. */
export class TestDefinition {
  readonly name: string;
  readonly route: string;

  constructor(
    private readonly hub: HubApi,
    public view: DefinitionView,
  ) {
    this.name = view.name;
    this.route = `/api/definitions/${this.name}`;
  }

  post(body: unknown, query = '', headers?: Record<string, string>) {
    return this.hub.request('POST', `/api/events/${this.name}?${query}`, body, headers);
  }

  async change(changes: object, query = '') {
    const answer = await this.hub.request('PUT', `${this.route}?${query}`, exactJson({ ...this.view, ...changes }));
    if (answer.status === 200) this.view = parseExact(answer.text) as DefinitionView;
    return answer;
  }

  /** Every page, as it is now. Long numbers are `ExactNumber`s. */
  async read(query = '', headers?: Record<string, string>): Promise<JsonObject[]> {
    let rows: JsonObject[] = [];
    for (let route: string | undefined = `/odata/${this.name}?${query}`; route;) {
      const { status, text } = await this.hub.request('GET', route, undefined, headers);
      if (status !== 200) throw new Error(`${route} answered ${status}: ${text}`);
      const page = parseExact(text) as { value: JsonObject[]; '@odata.nextLink'?: string };
      rows = rows.concat(page.value);
      route = page['@odata.nextLink']?.slice(this.hub.status.apiUrl.length);
    }
    return rows;
  }

  async caughtUp(): Promise<void> {
    for (const group of this.view.status.consumerGroups) await this.hub.caughtUp(group);
  }

  /** Once all that Kafka has is stored. Without `$select`, the hub's own columns are left out. */
  async rows(query = ''): Promise<JsonObject[]> {
    await this.caughtUp();
    const isShown = ([name]: [string, unknown]) => query.includes('$select') || !name.startsWith('_');
    return (await this.read(query)).map((row) => Object.fromEntries(Object.entries(row).filter(isShown)));
  }

  async deadLetters(): Promise<unknown[]> {
    return (await Promise.all(this.view.status.consumerGroups.map(this.hub.deadLetters))).flat() as unknown[];
  }
}
