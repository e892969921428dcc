import { createPrivateKey, generateKeyPairSync, X509Certificate } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { isIP } from 'node:net';
import path from 'node:path';
import { errorText, pause, TidegateError } from '#core/base';
import { hubHosts } from '#core/credentials';
import { readIfPresent, readOrCreate, variableName, writePrivateFile, type Settings } from '#platform/settings';

const AUTHORITY = { days: 20 * 365, renewDaysLeft: 5 * 365 };
const SERVER = { days: 397, renewDaysLeft: 60 };
const CHECK_EVERY_MS = 60_000;

export interface CertificateFolders {
  /** It holds the CA's key. No service may read it. */
  readonly secrets: string;
  /** It gets `server.pem` and `ca.pem`, for the services that listen. */
  readonly tls: string;
}

type CertificateSettings = Pick<Settings, 'host' | 'tlsCertFile' | 'tlsKeyFile' | 'tlsCaFile'>;

interface KeyAndCertificate {
  readonly key: string;
  readonly certificate: string;
  readonly authority: string | undefined;
}

/**
 * Puts a valid certificate for the hub's names where the services look for it, and returns the settings with those names.
 * If none are given, the last ones stay: a start that forgot them would lock out every real device.
 */
export async function publishCertificate<Given extends CertificateSettings>(
  given: Given,
  folders: CertificateFolders,
  nowMs = Date.now(),
): Promise<Given> {
  const hostsFile = path.join(folders.secrets, 'hosts.txt');
  const settings = given.host.length > 0 ? given : { ...given, host: readIfPresent(hostsFile)?.match(/\S+/g) ?? [] };
  const { key, certificate, authority } = settings.tlsCertFile
    ? usersCertificate(settings, nowMs)
    : await hubsCertificate(hubHosts(settings.host), folders.secrets, nowMs);
  writePrivateFile(path.join(folders.tls, 'server.pem'), `${certificate.trim()}\n${key}`);
  if (authority) writePrivateFile(path.join(folders.tls, 'ca.pem'), authority);
  else rmSync(path.join(folders.tls, 'ca.pem'), { force: true });
  writePrivateFile(hostsFile, settings.host.join('\n'));
  return settings;
}

/** Renews the hub's own certificate in time, and passes on the user's when its files change. */
export async function keepCertificateFresh(
  settings: CertificateSettings,
  folders: CertificateFolders,
  { signal, warn }: { signal: AbortSignal; warn: (message: string) => void },
): Promise<void> {
  for (await pause(CHECK_EVERY_MS, signal); !signal.aborted; await pause(CHECK_EVERY_MS, signal)) {
    await publishCertificate(settings, folders).catch((error) =>
      warn(`Cannot renew the certificate. ${errorText(error)}`),
    );
  }
}

export const newRsaKey = (): string =>
  generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();

/** The keys are RSA and are never replaced, since small devices pin them. */
async function hubsCertificate(hosts: readonly string[], folder: string, nowMs: number): Promise<KeyAndCertificate> {
  const authorityKey = readOrCreate(path.join(folder, 'ca.key'), newRsaKey);
  const key = readOrCreate(path.join(folder, 'server.key'), newRsaKey);

  const renewed = async (name: string, isGood: (held: X509Certificate) => boolean, issue: () => Promise<string>) => {
    const file = path.join(folder, name);
    const held = readIfPresent(file);
    const pem = held && isGood(new X509Certificate(held)) ? held : await issue();
    writePrivateFile(file, pem);
    return pem;
  };
  // It is loaded on demand, since the library takes longer to load than most commands take to run.
  const issuer = () => import('./issue.js');
  const authority = await renewed(
    'ca.crt',
    (held) => daysLeft(held, nowMs) > AUTHORITY.renewDaysLeft && held.checkPrivateKey(createPrivateKey(authorityKey)),
    async () => (await issuer()).issueAuthority(authorityKey, AUTHORITY.days, nowMs),
  );
  const certificate = await renewed(
    'server.crt',
    (held) =>
      daysLeft(held, nowMs) > SERVER.renewDaysLeft &&
      namesExactly(held, hosts) &&
      held.checkPrivateKey(createPrivateKey(key)) &&
      held.verify(new X509Certificate(authority).publicKey),
    async () =>
      (await issuer()).issueServer(
        { authority: { key: authorityKey, certificate: authority }, key, hosts },
        SERVER.days,
        nowMs,
      ),
  );
  return { key, certificate, authority };
}

function usersCertificate(settings: CertificateSettings, nowMs: number): KeyAndCertificate {
  const fault = (setting: keyof CertificateSettings, what: string) =>
    new TidegateError('setting.invalid', `${variableName(setting)}: ${what}.`);
  const read = (setting: 'tlsCertFile' | 'tlsKeyFile' | 'tlsCaFile', parse: (pem: string) => unknown) => {
    try {
      const pem = readFileSync(settings[setting] ?? '', 'utf8');
      parse(pem);
      return pem;
    } catch (error) {
      throw fault(setting, `cannot read it as unencrypted PEM (${errorText(error)})`);
    }
  };
  const certificate = read('tlsCertFile', (pem) => new X509Certificate(pem));
  // Kafka reads no other form.
  const key = createPrivateKey(read('tlsKeyFile', createPrivateKey))
    .export({ type: 'pkcs8', format: 'pem' })
    .toString();
  // It is served to anyone, so only the certificates in it are kept.
  const authority = settings.tlsCaFile && certificatesIn(read('tlsCaFile', (pem) => new X509Certificate(pem)));

  const leaf = new X509Certificate(certificate);
  const uncovered = settings.host.find((host) => !covers(leaf, host));
  if (!leaf.checkPrivateKey(createPrivateKey(key))) throw fault('tlsKeyFile', 'it is not the key of the certificate');
  if (daysLeft(leaf, nowMs) <= 0)
    throw fault('tlsCertFile', `the certificate is valid from ${leaf.validFrom} to ${leaf.validTo}`);
  if (uncovered) throw fault('host', `"${uncovered}" is not in the certificate, which has ${leaf.subjectAltName}`);
  if (settings.host.length === 0 && !covers(leaf, 'localhost'))
    throw fault('host', `set it to a name of the certificate, which has ${leaf.subjectAltName}`);
  return { key, certificate, authority };
}

const certificatesIn = (pem: string) =>
  (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).join('\n') + '\n';

const daysLeft = ({ validFrom, validTo }: X509Certificate, nowMs: number) =>
  Date.parse(validFrom) > nowMs ? 0 : (Date.parse(validTo) - nowMs) / 86_400_000;

const covers = (certificate: X509Certificate, host: string) =>
  Boolean(isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host));

function namesExactly(certificate: X509Certificate, hosts: readonly string[]): boolean {
  const names = new Set(certificate.subjectAltName?.split(', ').map((name) => name.slice(name.indexOf(':') + 1)));
  return names.size === hosts.length && hosts.every((host) => covers(certificate, host));
}
