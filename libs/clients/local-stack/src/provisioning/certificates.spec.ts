import { X509Certificate } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { publishCertificate } from './certificates.js';

const DAY_MS = 86_400_000;

function newHub() {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'tidegate-certificates-'));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  const file = (name) => path.join(root, name);
  const read = (name) => (fs.existsSync(file(name)) ? new X509Certificate(fs.readFileSync(file(name))) : undefined);
  const publish = async (settings, days = 0) => {
    await publishCertificate(
      { host: [], ...settings },
      { secrets: file('secrets'), tls: file('tls') },
      Date.now() + days * DAY_MS,
    );
    return { server: read('tls/server.pem'), ca: read('tls/ca.pem') };
  };
  return { file, publish };
}

test('a change of names gives a new certificate from the same CA, for the same RSA key', async () => {
  const { publish } = newHub();
  const first = await publish();
  const host = ['hub.example', '192.0.2.7', 'fd00::7'];
  const { server, ca } = await publish({ host });
  expect([
    server.checkHost('hub.example'),
    server.checkIP('192.0.2.7'),
    server.checkIP('fd00::7'),
    server.checkHost('localhost'),
  ]).toEqual([...host, 'localhost']);
  expect([ca.fingerprint, server.verify(ca.publicKey), server.checkIssued(ca)]).toEqual([
    first.ca.fingerprint,
    true,
    true,
  ]);
  expect([server.publicKey.asymmetricKeyType, server.publicKey.equals(first.server.publicKey)]).toEqual(['rsa', true]);
  expect((await publish({ host })).server.fingerprint).toBe(server.fingerprint);
  expect((await publish()).server.fingerprint).toBe(server.fingerprint);
  expect((await publish({ host: ['localhost'] })).server.checkHost('hub.example')).toBeUndefined();
});

test('certificates renew before they expire, and a CA that a device holds still vouches for them', async () => {
  const { publish } = newHub();
  const first = await publish();
  expect((await publish({}, 300)).server.fingerprint).toBe(first.server.fingerprint);
  expect(Date.parse((await publish({}, 350)).server.validTo)).toBeGreaterThan(Date.now() + 700 * DAY_MS);
  const late = await publish({}, 16 * 365);
  expect(Date.parse(late.ca.validTo)).toBeGreaterThan(Date.parse(first.ca.validTo));
  expect([late.server.checkIssued(first.ca), late.server.verify(first.ca.publicKey)]).toEqual([true, true]);
});

test("the user's own certificate is served, and each fault in it names its setting", async () => {
  const [issuer, hub] = [newHub(), newHub()];
  const own = await issuer.publish({ host: ['hub.example'] });
  const settings = {
    host: ['hub.example'],
    tlsCertFile: issuer.file('secrets/server.crt'),
    tlsKeyFile: issuer.file('secrets/server.key'),
  };
  await hub.publish();
  const served = await hub.publish(settings);
  expect([served.server.fingerprint, served.ca]).toEqual([own.server.fingerprint, undefined]);

  await hub.publish({ ...settings, tlsCaFile: issuer.file('tls/server.pem') });
  expect(fs.readFileSync(hub.file('tls/ca.pem'), 'utf8')).not.toContain('PRIVATE');

  await expect(hub.publish({ ...settings, tlsKeyFile: issuer.file('secrets/ca.key') })).rejects.toThrow(
    /TIDEGATE_TLS_KEY_FILE: it is not the key/,
  );
  await expect(hub.publish({ ...settings, tlsCertFile: issuer.file('missing') })).rejects.toThrow(
    /TIDEGATE_TLS_CERT_FILE: cannot read/,
  );
  await expect(hub.publish({ ...settings, host: ['other.example'] })).rejects.toThrow(
    /TIDEGATE_HOST: "other.example" is not in/,
  );
  await expect(hub.publish(settings, 400)).rejects.toThrow(/TIDEGATE_TLS_CERT_FILE: the certificate is valid from/);
});
