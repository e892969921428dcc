// The certificate library needs this loaded first.
import 'reflect-metadata';
import { createPrivateKey, createPublicKey, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';
import { DAY_MS, must } from '#core/base';

const ALGORITHM = { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' };

async function keysOf(pem: string) {
  const pkcs8 = createPrivateKey(pem).export({ type: 'pkcs8', format: 'der' });
  const spki = createPublicKey(pem).export({ type: 'spki', format: 'der' });
  return {
    privateKey: await webcrypto.subtle.importKey('pkcs8', pkcs8, ALGORITHM, false, ['sign']),
    publicKey: await webcrypto.subtle.importKey('spki', spki, ALGORITHM, true, ['verify']),
  };
}

/** It starts a day early, for devices whose clock is behind. */
const validFor = (days: number, nowMs: number) => ({
  notBefore: new Date(nowMs - DAY_MS),
  notAfter: new Date(nowMs + days * DAY_MS),
});

export async function issueAuthority(keyPem: string, days: number, nowMs: number): Promise<string> {
  const keys = await keysOf(keyPem);
  const keyId = await x509.SubjectKeyIdentifierExtension.create(keys.publicKey);
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    // The name follows from the key, so a renewed CA is the same CA, and two hubs' are not.
    name: `CN=Tidegate CA ${keyId.keyId.slice(0, 8)}`,
    keys,
    signingAlgorithm: ALGORITHM,
    ...validFor(days, nowMs),
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
      keyId,
    ],
  });
  return `${certificate.toString('pem')}\n`;
}

/** It is self-signed, so the hub knows it by its thumbprint alone. */
export async function issueDevice(keyPem: string, clientId: string, days: number, nowMs: number): Promise<string> {
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: [{ CN: [clientId.slice(0, 64)] }],
    keys: await keysOf(keyPem),
    signingAlgorithm: ALGORITHM,
    ...validFor(days, nowMs),
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth]),
    ],
  });
  return `${certificate.toString('pem')}\n`;
}

interface ServerRequest {
  readonly authority: { readonly key: string; readonly certificate: string };
  readonly key: string;
  readonly hosts: readonly string[];
}

export async function issueServer(
  { authority, key, hosts }: ServerRequest,
  days: number,
  nowMs: number,
): Promise<string> {
  const [signer, { publicKey }] = await Promise.all([keysOf(authority.key), keysOf(key)]);
  // Older TLS libraries in firmware compare an address with the DNS names only.
  const names = hosts.flatMap((value): x509.JsonGeneralName[] => [
    ...(isIP(value) === 6 ? [] : [{ type: 'dns', value } as const]),
    ...(isIP(value) ? [{ type: 'ip', value } as const] : []),
  ]);
  const certificate = await x509.X509CertificateGenerator.create({
    subject: [{ CN: [must(hosts[0], 'a hub has a name').slice(0, 64)] }],
    issuer: new x509.X509Certificate(authority.certificate).subjectName,
    publicKey,
    signingKey: signer.privateKey,
    signingAlgorithm: ALGORITHM,
    ...validFor(days, nowMs),
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature | x509.KeyUsageFlags.keyEncipherment, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(names),
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
      await x509.AuthorityKeyIdentifierExtension.create(signer.publicKey),
    ],
  });
  return `${certificate.toString('pem')}\n`;
}
