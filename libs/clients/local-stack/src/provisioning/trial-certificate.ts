import { X509Certificate } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { makeDeviceCertificate } from '#clients/local-stack';
import { authenticationOf, type Identity } from '#core/api';
import { TidegateError } from '#core/base';
import { identityRoute } from '../api-paths.js';
import { ignoring, type HubClient } from '../hub-client.js';
import { remark } from '../output.js';
import type { CertificateFiles } from './credentials.js';

/** Writes a self-signed certificate and its key, and registers the thumbprint. A missing device is created. */
export async function certify(
  hub: HubClient,
  id: string,
  folder: string,
): Promise<{ identity: Identity; files: CertificateFiles }> {
  const address = identityRoute('/devices', id);
  const stem = path.join(folder, id.replace(/[^\w.-]/g, '_'));
  const files = { certificateFile: `${stem}.cert.pem`, keyFile: `${stem}.key.pem` };
  const taken = Object.values(files).find(existsSync);
  if (taken)
    throw new TidegateError('file.exists', `${taken} exists already.`, 'Remove it, or give another folder with --out.');
  const before = await hub.get<Identity>(address).catch(ignoring('not_found'));

  const { certificate, key } = await makeDeviceCertificate(id);
  // The files come first, so that the device is never left with a thumbprint whose key is lost.
  mkdirSync(folder, { recursive: true });
  writeFileSync(files.keyFile, key, { flag: 'wx', mode: 0o600 });
  writeFileSync(files.certificateFile, certificate, { flag: 'wx' });

  const body = { authentication: authenticationOf({ thumbprint: new X509Certificate(certificate).fingerprint256 }) };
  try {
    const identity = await hub.call<Identity>('PUT', address, { body, headers: before && { 'if-match': before.etag } });
    if (before) remark(`${id} now connects with this certificate alone.`);
    return { identity, files };
  } catch (error) {
    // With no answer, the hub may have taken it.
    if (error instanceof TidegateError && error.kind !== 'unavailable')
      for (const file of Object.values(files)) rmSync(file);
    throw error;
  }
}
