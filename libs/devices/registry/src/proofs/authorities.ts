import { X509Certificate } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { AUTHORITY, type AuthorityChange, type AuthorityView, type NewAuthority } from '#core/api';
import { errorText, TidegateError } from '#core/base';
import { Database, refusingDuplicate, type Sql } from '#platform/postgres';
import type { ResourceStore, Stored, Transaction } from '#platform/resources';
import { DEVICES_CHANNEL } from '../sessions.js';
import { thumbprintOf, type Anchors } from './certificates.js';
import { TrustAnchor } from './trust-anchor.js';

/** The CAs whose certificates devices may present. */
@Injectable()
export class CertificateAuthorities implements ResourceStore<typeof AUTHORITY> {
  readonly kind = AUTHORITY;
  #byPem = new Map<string, TrustAnchor>();

  constructor(private readonly database: Database) {}

  async read(sql: Sql): Promise<Stored<NewAuthority>[]> {
    return (await rowsOf(sql)).map((resource) => ({ name: resource.name, resource }));
  }

  resolve(_: Sql, { name, certificate }: NewAuthority): NewAuthority {
    return { name, certificate: authorityIn(certificate).toString() };
  }

  async list(): Promise<AuthorityView[]> {
    return (await rowsOf(this.database)).map(viewOf);
  }

  async get(name: string): Promise<AuthorityView> {
    const row = (await rowsOf(this.database)).find((each) => each.name === name);
    if (!row) throw notFound(name);
    return viewOf(row);
  }

  /** Only the certificate is kept, so a key that was pasted with it is not. */
  async create({ sql }: Transaction, { name, certificate }: NewAuthority): Promise<void> {
    await sql
      .rows('INSERT INTO certificate_authorities VALUES ($1, $2)', [name, authorityIn(certificate).toString()])
      .catch(refusingDuplicate('authority.exists', `The CA "${name}" exists already.`));
  }

  async update(transaction: Transaction, name: string, { certificate }: AuthorityChange): Promise<void> {
    await this.delete(transaction, name);
    await this.create(transaction, { name, certificate });
  }

  /** Ends the connections that rest on it. Its devices stay bound to its name, so no other CA takes its place. */
  async delete({ sql }: Transaction, name: string): Promise<void> {
    const deleted = await sql.rows('DELETE FROM certificate_authorities WHERE name = $1 RETURNING name', [name]);
    if (deleted.length === 0) throw notFound(name);
    await sql.notify(DEVICES_CHANNEL);
  }

  async anchors(): Promise<Anchors> {
    const rows = (await rowsOf(this.database)).map(({ name, certificate }) => ({
      name,
      certificate,
      anchor: this.#byPem.get(certificate) ?? new TrustAnchor(new X509Certificate(certificate)),
    }));
    this.#byPem = new Map(rows.map(({ certificate, anchor }) => [certificate, anchor]));
    return new Map(rows.map(({ name, anchor }) => [name, anchor]));
  }
}

const rowsOf = (sql: Sql) =>
  sql.rows<NewAuthority>('SELECT name, certificate FROM certificate_authorities ORDER BY name');

const notFound = (name: string) => new TidegateError('authority.not_found', `There is no CA "${name}".`);

export function authorityIn(pem: string): X509Certificate {
  const invalid = (message: string) =>
    new TidegateError('authority.invalid', message, undefined, { member: 'certificate' });
  if (pem.split('BEGIN CERTIFICATE').length > 2)
    throw invalid('It holds several certificates. Register each on its own.');
  let certificate;
  try {
    certificate = new X509Certificate(pem);
  } catch (error) {
    throw invalid(`It is not a certificate in PEM: ${errorText(error)}.`);
  }
  if (!certificate.ca) throw invalid(`"${certificate.subject}" is not a CA, and cannot sign certificates.`);
  return certificate;
}

function viewOf(row: NewAuthority): AuthorityView {
  const parsed = new X509Certificate(row.certificate);
  return {
    ...row,
    subject: parsed.subject,
    thumbprint: thumbprintOf(parsed),
    expiresAt: new Date(parsed.validTo).toISOString(),
  };
}
