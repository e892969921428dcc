import path from 'node:path';
import { DataFolder, loadSecrets, publishCertificate, type Secrets } from '#clients/local-stack';
import { readSettings } from '#platform/settings';
import { freePortOffset } from '#testing';

/** What the processes of one run share. */
export interface Site {
  readonly folder: DataFolder;
  readonly secrets: Secrets;
  /** For Kafka and Postgres, from another CA than the hub's. Without it they speak no TLS. */
  readonly tls: { readonly serverFile: string; readonly caFile: string } | undefined;
  /** A port that stays free while its process is down, since the kernel hands out none so low. */
  readonly nextPort: () => number;
}

export async function prepareSite(root: string, isSecure: boolean): Promise<Site> {
  const folder = new DataFolder(root);
  folder.create();
  await publishCertificate(readSettings({}), { secrets: folder.path('secrets'), tls: folder.path('tls') });
  const other = path.join(folder.root, 'other-ca');
  if (isSecure) await publishCertificate(readSettings({}), { secrets: other, tls: other });
  let port = await freePortOffset();
  return {
    folder,
    secrets: loadSecrets(folder.path('secrets')),
    tls: isSecure ? { serverFile: path.join(other, 'server.pem'), caFile: path.join(other, 'ca.pem') } : undefined,
    nextPort: () => ++port,
  };
}
