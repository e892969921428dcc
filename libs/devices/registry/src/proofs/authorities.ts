import { X509Certificate } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { AuthorityView, NewAuthority } from '#core/api';
import { errorText, TidegateError } from '#core/base';
import { Database, isUniqueViolation } from '#platform/postgres';
import { DEVICES_CHANNEL } from '../sessions.js';
import { thumbprintOf, type Anchors } from './certificates.js';
import { TrustAnchor } from './trust-anchor.js';

/** The CAs whose certificates devices may present. */
@Injectable()
export class CertificateAuthorities {
  #byPem = new Map<string, TrustAnchor>();

  constructor(private readonly database: Database) {}

  /** Only the certificate is kept, so a key that was pasted with it is not. */
  async create({ name, certificate: pem }: NewAuthority): Promise<AuthorityView> {
    const certificate = authorityIn(pem).toString();
    await this.database
      .rows('INSERT INTO certificate_authorities VALUES ($1, $2)', [name, certificate])
      .catch((error) => {
        throw isUniqueViolation(error)
          ? new TidegateError('authority.exists', `The CA "${name}" exists already.`)
          : error;
      });
    return viewOf({ name, certificate });
  }

  async list(): Promise<AuthorityView[]> {
    return (await this.#rows()).map(viewOf);
  }

  /** Ends the connections that rest on it. Its devices stay bound to its name, so no other CA takes its place. */
  async delete(name: string): Promise<void> {
    const deleted = await this.database.rows(
      `DELETE FROM certificate_authorities WHERE name = $1 RETURNING pg_notify('${DEVICES_CHANNEL}', '')`,
      [name],
    );
    if (deleted.length === 0) throw new TidegateError('authority.not_found', `There is no CA "${name}".`);
  }

  async anchors(): Promise<Anchors> {
    const rows = await this.#rows();
    this.#byPem = new Map(
      rows.map(({ certificate: pem }) => [pem, this.#byPem.get(pem) ?? new TrustAnchor(new X509Certificate(pem))]),
    );
    return new Map(rows.map(({ name, certificate }) => [name, this.#byPem.get(certificate)!]));
  }

  #rows(): Promise<NewAuthority[]> {
    return this.database.rows('SELECT name, certificate FROM certificate_authorities ORDER BY name');
  }
}

export function authorityIn(pem: string): X509Certificate {
  const invalid = (message: string) => new TidegateError('authority.invalid', message);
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
