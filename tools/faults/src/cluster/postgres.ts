import { appendFileSync, chownSync, copyFileSync, statSync, writeFileSync } from 'node:fs';
import pg from 'pg';
import { BACKING_USER, preparePostgres } from '#clients/local-stack';
import { eventually, querySql } from '#testing';
import { everyFifth, Link } from './link.js';
import { ManagedProcess } from './managed-process.js';
import type { Site } from './site.js';

/** An ordinary role that owns its database, as a hub gets on somebody else's server. */
const HUB_ROLE = 'hub';

export class Postgres {
  static async prepare(site: Site): Promise<Postgres> {
    const port = site.nextPort();
    const recipe = await preparePostgres(site.folder, site.secrets, port);
    const postgres = new Postgres(site, port, new ManagedProcess({ ...recipe, hasWorkingChildren: true }));
    if (site.tls) postgres.#requireTls(site.tls.serverFile);
    return postgres;
  }

  readonly #pool: pg.Pool;

  private constructor(
    private readonly site: Site,
    readonly port: number,
    readonly process: ManagedProcess,
  ) {
    this.#pool = new pg.Pool({ connectionString: this.urlAt(port), max: 1 }).on('error', () => {});
  }

  async start(): Promise<void> {
    this.process.start();
    const asAdmin = (statement: string) => querySql(this.urlAt(this.port, BACKING_USER, 'postgres'), statement);
    await eventually(() => asAdmin('SELECT'));
    await asAdmin(`CREATE ROLE ${HUB_ROLE} LOGIN PASSWORD '${this.site.secrets.databasePassword}'`);
    await asAdmin(`CREATE DATABASE ${HUB_ROLE} OWNER ${HUB_ROLE}`);
  }

  async stop(): Promise<void> {
    await Promise.all([this.process.stop(), this.#pool.end()]);
  }

  urlAt(port: number, role = HUB_ROLE, database = HUB_ROLE): string {
    const { secrets, tls } = this.site;
    const query = tls ? `?sslmode=verify-full&sslrootcert=${encodeURIComponent(tls.caFile)}` : '';
    return `postgres://${role}:${secrets.databasePassword}@127.0.0.1:${port}/${database}${query}`;
  }

  openLink(): Promise<Link> {
    const isCommit = this.site.tls ? everyFifth() : (request: Buffer) => request.includes('COMMIT\0');
    return Link.open({ upstreams: () => [this.port], isCommit });
  }

  /** Past every link. */
  async rows<Row extends object>(statement: string, values?: unknown[]): Promise<Row[]> {
    return (await this.#pool.query<Row>(statement, values)).rows;
  }

  fillDisk(): void {
    this.process.limitFileSize(0, this.#owner);
  }

  freeDisk(): void {
    this.process.limitFileSize('unlimited', this.#owner);
    this.process.start();
  }

  get #owner() {
    const { uid, gid } = statSync(this.site.folder.path('postgres', 'data'));
    return { uid, gid };
  }

  #requireTls(serverFile: string): void {
    const inData = (name: string) => this.site.folder.path('postgres', 'data', name);
    copyFileSync(serverFile, inData('server.pem'));
    chownSync(inData('server.pem'), this.#owner.uid, this.#owner.gid);
    appendFileSync(inData('postgresql.conf'), "ssl=on\nssl_cert_file='server.pem'\nssl_key_file='server.pem'\n");
    writeFileSync(inData('pg_hba.conf'), 'hostssl all all 127.0.0.1/32 scram-sha-256\n');
  }
}
