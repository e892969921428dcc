// A device or module in the words of Azure's REST API.
import { z } from 'zod';
import { ResourceName } from '#core/base';
import { Members } from '#core/device-model';
import { Gateway, Password, UserName } from './login.js';
import { SymmetricKey } from './symmetric-key.js';
import { TopicProfile } from './topic-profile.js';

/** A module's id follows the same rule. */
export const DeviceId = z
  .string()
  .regex(
    /^[A-Za-z0-9\-.%_*?!(),:=@$']{1,128}$/,
    "Use up to 128 ASCII letters, digits and - . % _ * ? ! ( ) , : = @ $ '",
  )
  .refine((id) => id !== '.' && id !== '..', 'A URL cannot hold that id');

/** Azure takes its words in any letter case. */
export const anyCaseOf = <const Word extends string>(words: readonly [Word, ...Word[]]) =>
  z
    .string()
    .transform((text) => words.find((word) => word.toLowerCase() === text.toLowerCase()) ?? text)
    .pipe(z.enum(words));

/** An empty key asks the hub to make one, or to keep the one it has. */
const OptionalKey = z
  .union([z.literal(''), SymmetricKey], { error: 'Expected a base64 key of 16 to 64 bytes' })
  .nullish();

/** OpenSSL prints a fingerprint with colons. */
export const Thumbprint = z
  .string()
  .transform((text) => text.replace(/[: ]/g, '').toUpperCase())
  .pipe(z.string().regex(/^([\dA-F]{40}|[\dA-F]{64})?$/, 'Expected a SHA-1 or SHA-256 hash in hexadecimal'));

/** Azure's SDKs send back all that they read, nulls included, so unknown members are no fault here. */
export const IdentityInput = z.object({
  deviceId: z.string().nullish(),
  moduleId: z.string().nullish(),
  status: anyCaseOf(['enabled', 'disabled']).nullish(),
  statusReason: z
    .string()
    .max(128)
    .regex(/^\P{Cc}*$/u, 'Expected no control characters')
    .nullish(),
  authentication: z
    .object({
      type: anyCaseOf(['sas', 'selfSigned', 'certificateAuthority']).nullish(),
      symmetricKey: z.object({ primaryKey: OptionalKey, secondaryKey: OptionalKey }).nullish(),
      x509Thumbprint: z
        .object({ primaryThumbprint: Thumbprint.nullish(), secondaryThumbprint: Thumbprint.nullish() })
        .nullish(),
    })
    .nullish(),
  authority: ResourceName.nullish().describe(
    'The registered CA that signs its certificate. No other may vouch for it.',
  ),
  topicProfile: TopicProfile.nullish().describe('For firmware with topics of its own. Null removes it.'),
  userName: UserName.nullish(),
  password: Password.nullish(),
  gateway: Gateway.nullish().describe('Who speaks for it through a decoder.'),
});
export type IdentityInput = z.output<typeof IdentityInput>;

/** Ends an import mode that holds only for the version with the entry's etag. */
export const IF_MATCH = 'IfMatchETag';
const CONDITIONAL = ['update', 'createOrUpdate', 'updateTwin', 'delete'] as const;

/** A line of Azure's registry export, and an element of a bulk request. */
export const RegistryEntry = IdentityInput.extend({
  id: DeviceId,
  moduleId: DeviceId.nullish(),
  importMode: anyCaseOf(['create', ...CONDITIONAL, ...CONDITIONAL.map((verb) => `${verb}${IF_MATCH}` as const)]),
  etag: z.string().nullish(),
  eTag: z.string().nullish(),
  twinETag: z.string().nullish(),
  tags: Members.nullish(),
  properties: z.object({ desired: Members.nullish(), reported: Members.nullish() }).nullish(),
});
export type RegistryEntry = z.output<typeof RegistryEntry>;
