import { DataSource } from 'typeorm';
import { expect, test } from 'vitest';
import { querySql, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { DeviceAdmission1799712000000 } from './1799712000000-device-admission.js';
import { migrate, MIGRATIONS } from './index.js';

const hub = useSharedHub();

test('a stored CA-signed device gets the CAs that were registered, and no other device gets any', async () => {
  const name = unique('authorities');
  await querySql(hub.status.databaseUrl, `CREATE DATABASE "${name}"`);
  const url = hub.status.databaseUrl.replace(/\w+$/, name);
  const upTo = (count) => migrate(new DataSource({ type: 'postgres', url, migrations: MIGRATIONS.slice(0, count) }));

  await upTo(MIGRATIONS.indexOf(DeviceAdmission1799712000000));
  await querySql(
    url,
    `INSERT INTO certificate_authorities VALUES ('south', 'PEM'), ('north', 'PEM');
     INSERT INTO devices (id, generation_id, version, status, status_updated_at, authentication)
     VALUES ('keyed', '1', 1, 'enabled', now(), 'sas'), ('signed', '2', 1, 'enabled', now(), 'certificateAuthority')`,
  );
  await upTo(MIGRATIONS.length);
  expect(await querySql(url, 'SELECT id, authorities FROM devices ORDER BY id')).toEqual([
    { id: 'keyed', authorities: null },
    { id: 'signed', authorities: ['north', 'south'] },
  ]);
});
