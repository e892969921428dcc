import { Column, Entity, PrimaryColumn } from 'typeorm';
import { z } from 'zod';
import { SymmetricKey } from '#credentials';

export const DeviceId = z
  .string()
  .regex(
    /^[A-Za-z0-9\-.%_*?!(),:=@$']{1,128}$/,
    "Use up to 128 ASCII letters, digits and - . % _ * ? ! ( ) , : = @ $ '",
  )
  .refine((id) => id !== '.' && id !== '..', 'A URL cannot hold that id');

/** An empty key asks the hub to make one, or to keep the one it has. */
const OptionalKey = z
  .union([z.literal(''), SymmetricKey], { error: 'Expected a base64 key of 16 to 64 bytes' })
  .nullish();

/** Azure's SDKs send back all that they read, nulls included, so unknown members are no fault here. */
export const IdentityInput = z.object({
  deviceId: z.string().nullish(),
  status: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['enabled', 'disabled']))
    .nullish(),
  statusReason: z
    .string()
    .max(128)
    .regex(/^\P{Cc}*$/u, 'Expected no control characters')
    .nullish(),
  authentication: z
    .object({
      type: z.string().regex(/^sas$/i, 'Only "sas", with symmetric keys, is supported').nullish(),
      symmetricKey: z.object({ primaryKey: OptionalKey, secondaryKey: OptionalKey }).nullish(),
    })
    .nullish(),
});
export type IdentityInput = z.output<typeof IdentityInput>;

const ImportMode = z.enum([
  'create',
  'update',
  'updateifmatchetag',
  'createorupdate',
  'createorupdateifmatchetag',
  'delete',
  'deleteifmatchetag',
]);

export const BulkOperations = z
  .array(
    IdentityInput.extend({
      id: DeviceId,
      importMode: z.string().toLowerCase().pipe(ImportMode),
      etag: z.string().nullish(),
      eTag: z.string().nullish(),
    }),
  )
  .min(1)
  .max(100);
export type BulkOperations = z.output<typeof BulkOperations>;

@Entity('devices')
export class DeviceEntity {
  @PrimaryColumn('text') id!: string;
  /** Tells a device from an earlier one of the same id. */
  @Column('text', { name: 'generation_id' }) generationId!: string;
  @Column('integer') version!: number;
  @Column('text') status!: 'enabled' | 'disabled';
  @Column('text', { name: 'status_reason', nullable: true }) statusReason!: string | null;
  @Column('timestamptz', { name: 'status_updated_at' }) statusUpdatedAt!: Date;
  @Column('text', { name: 'primary_key' }) primaryKey!: string;
  @Column('text', { name: 'secondary_key' }) secondaryKey!: string;
}

export interface Activity {
  readonly connected: boolean;
  readonly changedAt: Date | null;
  readonly pendingCommands: number;
}

export const etagOf = ({ generationId, version }: DeviceEntity): string =>
  Buffer.from(`${generationId.slice(-6)}${version}`).toString('base64');

const NEVER = '0001-01-01T00:00:00Z';

/** A device as Azure's REST API shows it. */
export function toIdentity(device: DeviceEntity, { connected, changedAt, pendingCommands }: Activity) {
  return {
    deviceId: device.id,
    generationId: device.generationId,
    etag: etagOf(device),
    status: device.status,
    statusReason: device.statusReason,
    statusUpdatedTime: device.statusUpdatedAt.toISOString(),
    connectionState: connected ? 'Connected' : 'Disconnected',
    connectionStateUpdatedTime: changedAt?.toISOString() ?? NEVER,
    lastActivityTime: changedAt?.toISOString() ?? NEVER,
    cloudToDeviceMessageCount: pendingCommands,
    capabilities: { iotEdge: false },
    authentication: {
      type: 'sas',
      symmetricKey: { primaryKey: device.primaryKey, secondaryKey: device.secondaryKey },
      x509Thumbprint: { primaryThumbprint: null, secondaryThumbprint: null },
    },
  };
}
export type Identity = ReturnType<typeof toIdentity>;
