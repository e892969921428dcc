import { generateKeyPairSync } from 'node:crypto';

const VALID_DAYS = 365;

/** A self-signed certificate and its new key, both in PEM. */
export async function makeDeviceCertificate(clientId: string): Promise<{ certificate: string; key: string }> {
  // Slow to load, and most commands never need it.
  const { issueDevice } = await import('./issue.js');
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const key = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  return { certificate: await issueDevice(key, clientId, VALID_DAYS, Date.now()), key };
}
