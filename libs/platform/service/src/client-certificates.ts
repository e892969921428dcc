import { createHmac, X509Certificate } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { TLSSocket, type DetailedPeerCertificate } from 'node:tls';
import { Injectable } from '@nestjs/common';
import { isSameSecret } from '#core/credentials';
import { ServerCertificate } from './server-certificate.js';

const HEADER = 'tidegate-client-certificates';
const MAX_CHAIN_LENGTH = 6;
const VALID_MS = 60_000;

/** The client's own first. TLS has shown only that the client holds its key. */
export function presentedOn(socket: Socket): X509Certificate[] {
  const chain = new Set<DetailedPeerCertificate>();
  let link = socket instanceof TLSSocket ? socket.getPeerCertificate(true) : undefined;
  for (; link?.raw && !chain.has(link) && chain.size < MAX_CHAIN_LENGTH; link = link.issuerCertificate) chain.add(link);
  return [...chain].map(({ raw }) => new X509Certificate(raw));
}

/**
 * Passes a client's certificates from the service that ended its TLS to the one that checks them.
 * Anyone can copy a certificate, so the header is signed with the server's key, which both hold.
 */
@Injectable()
export class ClientCertificates {
  constructor(private readonly server: ServerCertificate) {}

  headersFor({ socket }: IncomingMessage): Record<string, string> {
    const chain = presentedOn(socket).map(({ raw }) => raw.toString('base64'));
    const statement = [Date.now() + VALID_MS, ...chain].join('.');
    return { [HEADER]: chain.length > 0 ? `${this.#sign(statement)}.${statement}` : '' };
  }

  forwardedIn({ headers }: IncomingMessage): X509Certificate[] {
    const [signature = '', ...statement] = String(headers[HEADER] ?? '').split('.');
    const [expiresAtMs, ...chain] = statement;
    const isSound = Number(expiresAtMs) > Date.now() && isSameSecret(signature, this.#sign(statement.join('.')));
    return isSound ? chain.map((der) => new X509Certificate(Buffer.from(der, 'base64'))) : [];
  }

  #sign(statement: string): string {
    return createHmac('sha256', this.server.secret).update(statement).digest('base64');
  }
}
