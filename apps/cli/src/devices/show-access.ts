import type { CertificateFiles } from '#clients/local-stack';
import {
  deviceConnectionString,
  devicePath,
  deviceToken,
  mqttUserName,
  nameOfIdentity,
  type HubAddress,
  type Identity,
} from '#core/api';
import { shellWord } from '#core/base';
import type { Run } from '../cli-command.js';
import { fields, lines, paragraphs } from '../output.js';

export const DAY_SECONDS = 86_400;
const SAVED_CA_FILE = 'tidegate-ca.pem';
const OWN_FILES = { certificateFile: 'CERTIFICATE.pem', keyFile: 'KEY.pem' };

/** Prints how to connect as a device or module. */
export async function showAccess({ hub, show }: Run, identity: Identity, files?: CertificateFiles): Promise<void> {
  const address = await hub.call('GET /api/hub');
  const mustFetchCa = !hub.caFile && (await hub.authority()) !== undefined;
  const caFile = mustFetchCa ? SAVED_CA_FILE : (hub.caFile ?? undefined);
  const hasKey = identity.authentication.type === 'sas';
  const proof = hasKey ? { token: deviceToken(identity, address, DAY_SECONDS) } : (files ?? OWN_FILES);
  const firmware = identity.topicProfile && firmwareSettings(identity, address);
  const access = {
    connectionString: deviceConnectionString(identity, address),
    publishCommand: publishCommand(identity, address, caFile, proof),
  };
  const own = identity.gateway
    ? `${nameOfIdentity(identity)} needs no credentials, since ${identity.gateway} speaks for it.`
    : identity.userName && `${nameOfIdentity(identity)} signs in over MQTT as ${identity.userName}, with its password.`;
  const words =
    own ??
    paragraphs(
      files && fields({ Certificate: files.certificateFile, Key: files.keyFile }),
      firmware
        ? describeFirmware(firmware, caFile)
        : `Connection string of ${nameOfIdentity(identity)}, for Azure's device SDKs:\n${access.connectionString}`,
      identity.authority === null &&
        'It is bound to no CA yet, and its first connection decides. To choose, give --authority NAME.',
      mustFetchCa && `Save the hub's CA as ${SAVED_CA_FILE}: \`tidegate ca\` prints it, and /ca.pem serves it.`,
      !firmware && `Send a reading${hasKey ? ' (the token lasts a day)' : ''}:\n${access.publishCommand}`,
    );
  show({ ...identity, ...files, ...access, firmware }, words);
}

const firmwareSettings = (identity: Identity, { host, ports }: HubAddress) => ({
  host,
  port: ports.mqtts,
  plainPort: ports.mqtt,
  userName: nameOfIdentity(identity),
  password: identity.authentication.symmetricKey.primaryKey,
  topic: identity.topicProfile?.topic ?? nameOfIdentity(identity),
});

function describeFirmware(settings: ReturnType<typeof firmwareSettings>, caFile: string | undefined): string {
  const { host, port, plainPort, userName, password, topic } = settings;
  return lines(
    "Type these into the firmware's MQTT settings. Any client id will do.",
    fields({
      Host: host,
      Port: `${port}, with TLS`,
      ...(caFile && { CA: caFile }),
      'User name': userName,
      Password: password ?? 'none: it presents its certificate',
      Topic: topic,
    }),
    host === 'localhost' &&
      "A device cannot reach localhost. Start the hub with TIDEGATE_HOST set to this machine's name or address.",
    password && `Without TLS the port is ${plainPort}, which TIDEGATE_PLAIN_MQTT_ADDRESS opens to the network.`,
  );
}

/** With no CA file, the system's own authorities are trusted. */
function publishCommand(
  device: Identity,
  hub: HubAddress,
  caFile: string | undefined,
  proof: { readonly token: string } | CertificateFiles,
): string {
  const words = [
    ['mosquitto_pub', '-h', hub.host, '-p', String(hub.ports.mqtts)],
    caFile ? ['--cafile', caFile] : ['--tls-use-os-certs'],
    ['-i', nameOfIdentity(device), '-u', mqttUserName(device, hub)],
    'token' in proof ? ['-P', proof.token] : ['--cert', proof.certificateFile, '--key', proof.keyFile],
    ['-q', '1', '-t', `${devicePath(device)}/messages/events/`, '-m', '{"Data":25}'],
  ];
  return words.flat().map(shellWord).join(' ');
}
