import { Inject, Injectable } from '@nestjs/common';
import { Policies, type PolicyEntity } from '#access';
import { checkSasToken, hubHosts, type SasToken } from '#credentials';
import { Database } from '#database';
import { Settings } from '#settings';

export interface Credentials {
  readonly deviceId: string;
  readonly token: SasToken;
}

export type Verdict =
  | { readonly kind: 'refused'; readonly reason: string }
  | { readonly kind: 'accepted'; readonly generationId: string; readonly latestConnection: number | null };

interface KnownDevice {
  readonly id: string;
  readonly generationId: string;
  readonly status: string;
  readonly keys: string[];
  readonly latestConnection: number | null;
}

/** Judges credentials at connect, and again whenever a device or policy changes. */
@Injectable()
export class DeviceAuthenticator {
  constructor(
    private readonly database: Database,
    private readonly policies: Policies,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async judge(all: readonly Credentials[]): Promise<Verdict[]> {
    const rows = await this.database.rows<KnownDevice>(
      `SELECT id, generation_id AS "generationId", status, ARRAY[primary_key, secondary_key] AS keys,
              connection AS "latestConnection"
       FROM devices LEFT JOIN device_sessions ON device_id = id WHERE id = ANY($1)`,
      [all.map(({ deviceId }) => deviceId)],
    );
    const devices = new Map(rows.map((device) => [device.id, device]));
    const policies = await this.policies.find(all.flatMap(({ token }) => token.policy ?? []));
    return all.map(({ deviceId, token }) => {
      const device = devices.get(deviceId);
      if (!device) return { kind: 'refused', reason: 'The device does not exist.' };
      const reason = this.#refusal(
        device,
        token,
        policies.find(({ name }) => name === token.policy),
      );
      if (reason) return { kind: 'refused', reason };
      return { kind: 'accepted', generationId: device.generationId, latestConnection: device.latestConnection };
    });
  }

  #refusal(device: KnownDevice, token: SasToken, policy: PolicyEntity | undefined): string | undefined {
    if (device.status !== 'enabled') return 'The device is disabled.';
    if (token.policy && !policy?.permissions.includes('DeviceConnect')) {
      return `The token names "${token.policy}", which is not a policy with DeviceConnect.`;
    }
    const keys = policy ? [policy.primaryKey, policy.secondaryKey] : device.keys;
    const hosts = hubHosts(this.settings.host);
    return checkSasToken(token, { keys, hosts, target: ['devices', device.id], nowMs: Date.now() });
  }
}
