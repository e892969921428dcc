import { Inject, Injectable } from '@nestjs/common';
import { Policies } from '#access';
import { hubHosts } from '#credentials';
import { Database } from '#database';
import { batched } from '#pacing';
import { Settings } from '#settings';
import { kindOf } from '../ids.js';
import type { TopicProfile } from '../topic-profile.js';
import { CertificateAuthorities } from './authorities.js';
import { prove, type Credentials, type Proof, type Secrets } from './proof.js';

interface Standing {
  readonly generationId: string;
  readonly topicProfile: TopicProfile | null;
  readonly latestConnection: number | null;
  /** Whether that connection is on record as open. */
  readonly isOpen: boolean;
}

export type Accepted = { readonly kind: 'accepted' } & Standing & Proof;
export type Verdict = { readonly kind: 'refused'; readonly reason: string } | Accepted;

/** Judges credentials at connect, and again whenever a device, policy or CA changes. */
@Injectable()
export class DeviceAuthenticator {
  constructor(
    private readonly database: Database,
    private readonly policies: Policies,
    private readonly authorities: CertificateAuthorities,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  readonly judge = batched(
    (credentials: Credentials) => credentials,
    (all) => this.judgeAll(all),
  );

  async judgeAll(all: readonly Credentials[]): Promise<Verdict[]> {
    const rows = await this.database.rows<Standing & Secrets & { id: string; isDisabled: boolean }>(
      `SELECT id, generation_id AS "generationId", topic_profile AS "topicProfile", authentication,
              ARRAY[primary_key, secondary_key] AS keys, ARRAY[primary_thumbprint, secondary_thumbprint] AS thumbprints,
              status = 'disabled' OR EXISTS (SELECT FROM devices parent WHERE parent.id = devices.parent_id AND status = 'disabled')
                AS "isDisabled",
              connection AS "latestConnection", gateway IS NOT NULL AS "isOpen"
       FROM devices LEFT JOIN device_sessions ON device_id = id WHERE id = ANY($1)`,
      [all.map(({ clientId }) => clientId)],
    );
    const identities = new Map(rows.map((row) => [row.id, row]));
    const needsAuthorities = rows.some(({ authentication }) => authentication === 'certificateAuthority');
    const trust = {
      policies: await this.policies.find(all.flatMap(({ token }) => token?.policy ?? [])),
      authorities: needsAuthorities ? await this.authorities.certificates() : [],
      hosts: hubHosts(this.settings.host),
      nowMs: Date.now(),
    };
    return all.map((credentials) => {
      const known = identities.get(credentials.clientId);
      if (!known) return { kind: 'refused', reason: `The ${kindOf(credentials.clientId)} does not exist.` };
      const proof = known.isDisabled ? 'The device is disabled.' : prove(credentials, known, trust);
      if (typeof proof === 'string') return { kind: 'refused', reason: proof };
      const { generationId, topicProfile, latestConnection, isOpen } = known;
      return { kind: 'accepted', generationId, topicProfile, latestConnection, isOpen, ...proof };
    });
  }
}
