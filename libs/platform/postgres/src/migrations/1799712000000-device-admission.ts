import { Migration } from './migration.js';

// Nothing says which CA signed a stored device, so each gets all that are registered, and its next connection decides.
// There is no foreign key: a device must stay bound to the name while its CA is removed and registered again.
const AUTHORITIES = `
ALTER TABLE devices ADD authorities text[];
UPDATE devices SET authorities = ARRAY(SELECT name FROM certificate_authorities ORDER BY name)
WHERE authentication = 'certificateAuthority';
`;

const SESSIONS = 'ALTER TABLE device_sessions ADD dialed_at timestamptz';

export class DeviceAdmission1799712000000 extends Migration {
  protected readonly statements = AUTHORITIES + SESSIONS;
}
