import 'reflect-metadata';
import { KeyObject, webcrypto, X509Certificate } from 'node:crypto';
import * as x509 from '@peculiar/x509';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

export interface TestCertificate {
  readonly name: string;
  readonly keys: webcrypto.CryptoKeyPair;
  /** As TLS options. */
  readonly pem: { readonly cert: string; readonly key: string };
  readonly parsed: X509Certificate;
}

interface Terms {
  /** Without one it signs itself. */
  readonly issuer?: TestCertificate;
  readonly isAuthority?: boolean;
  readonly seconds?: number;
  readonly usage?: string;
  readonly pathLength?: number;
  readonly extensions?: readonly x509.Extension[];
}

export async function issue(
  name: string,
  { issuer, isAuthority = false, seconds = 3600, usage, pathLength, extensions = [] }: Terms = {},
): Promise<TestCertificate> {
  const keys = await webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const certificate = await x509.X509CertificateGenerator.create({
    subject: [{ CN: [name] }],
    issuer: [{ CN: [issuer?.name ?? name] }],
    publicKey: keys.publicKey,
    signingKey: (issuer?.keys ?? keys).privateKey,
    signingAlgorithm: ALGORITHM,
    notBefore: new Date(Date.now() - 86_400_000),
    notAfter: new Date(Date.now() + seconds * 1000),
    extensions: [
      new x509.BasicConstraintsExtension(isAuthority, pathLength),
      ...extensions,
      ...(usage ? [new x509.ExtendedKeyUsageExtension([usage])] : []),
    ],
  });
  const cert = `${certificate.toString('pem')}\n`;
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
  return { name, keys, pem: { cert, key }, parsed: new X509Certificate(cert) };
}

/** A server's, which signs itself. */
export const issueFor = (address: string): Promise<TestCertificate> =>
  issue(address, {
    seconds: 86_400,
    extensions: [new x509.SubjectAlternativeNameExtension([{ type: 'ip', value: address }])],
  });
