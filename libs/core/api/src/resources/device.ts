import { z } from 'zod';
import { ResourceName } from '#core/base';
import { Members } from '#core/device-model';
import { BUILT_IN_PROFILES } from '../client/device-topics.js';
import { DeviceId, IdentityInput, Thumbprint } from './identity.js';
import { resourceKind, secretsIn } from './kind.js';
import { Gateway, Password, UserName } from './login.js';
import { SymmetricKey } from './symmetric-key.js';
import { TopicProfile } from './topic-profile.js';

/** How a device proves who it is, in the words of options, CSV columns and hub files alike. */
export interface ProofChoices {
  readonly key?: string;
  readonly secondaryKey?: string;
  readonly thumbprint?: string;
  readonly secondaryThumbprint?: string;
  readonly caSigned?: boolean;
  readonly authority?: string;
}

export const MIXED_PROOFS = 'A device has keys, thumbprints or a CA-signed certificate. Give only one kind.';

const isCaSigned = ({ caSigned, authority }: ProofChoices) => Boolean(caSigned || authority);

export const mixesProofs = ({ key, secondaryKey, thumbprint, secondaryThumbprint, ...rest }: ProofChoices): boolean =>
  [key ?? secondaryKey, thumbprint ?? secondaryThumbprint, isCaSigned(rest)].filter(Boolean).length > 1;

/** Nothing, if the choices leave it as it is. */
export function authenticationOf({
  key,
  secondaryKey,
  thumbprint,
  secondaryThumbprint,
  ...rest
}: ProofChoices): IdentityInput['authentication'] {
  if (isCaSigned(rest)) return { type: 'certificateAuthority' };
  if (thumbprint ?? secondaryThumbprint)
    return { type: 'selfSigned', x509Thumbprint: { primaryThumbprint: thumbprint, secondaryThumbprint } };
  return (key ?? secondaryKey) ? { type: 'sas', symmetricKey: { primaryKey: key, secondaryKey } } : undefined;
}

const { topic, named, ...profileShape } = TopicProfile.shape;

/** A bare name stands for the profile of that name. */
const Profile = z.preprocess(
  (profile) => (typeof profile === 'string' ? { name: profile } : profile),
  z
    .strictObject(profileShape)
    .refine((profile) => Object.keys(profile).length > 0, 'Expected a name, or topic filters'),
);

/** A device or module, with the parts of its twin that a user sets. */
export const Device = z
  .strictObject({
    id: z
      .string()
      .refine((id) => !id.includes('/'), 'An id has no "/". List a module under the "modules" of its device')
      .pipe(DeviceId),
    status: z.enum(['enabled', 'disabled']).optional(),
    statusReason: IdentityInput.shape.statusReason,
    key: SymmetricKey.optional(),
    secondaryKey: SymmetricKey.optional(),
    thumbprint: Thumbprint.optional(),
    secondaryThumbprint: Thumbprint.optional(),
    caSigned: z.literal(true, 'Expected true. To use something else, give a key or a thumbprint').optional(),
    authority: ResourceName.optional(),
    userName: UserName.optional(),
    password: Password.optional(),
    gateway: Gateway.optional(),
    profile: Profile.optional(),
    topic,
    tags: Members.optional(),
    desired: Members.optional(),
  })
  .refine((device) => !mixesProofs(device), MIXED_PROOFS)
  .refine(({ topic, profile }) => !topic || profile, { path: ['topic'], error: 'It needs a profile' });
export type Device = z.output<typeof Device>;

/** Its routes are Azure's, which take an `IdentityInput` and have etags of their own. */
export const DEVICE = resourceKind({
  name: 'device',
  section: 'devices',
  path: '/devices',
  schema: Device,
  readers: ['RegistryRead'],
  writer: 'RegistryWrite',
  secret: ['key', 'secondaryKey', 'password', ...secretsIn('tags'), ...secretsIn('desired')],
  refersTo: {
    authority: ({ authority }) => (authority ? [{ name: authority, path: ['authority'], how: 'is signed by' }] : []),
    profile: ({ profile: { name } = {} }) =>
      name && !BUILT_IN_PROFILES.includes(name) ? [{ name, path: ['profile'], how: 'has' }] : [],
  },
  inFile: {
    nameMember: 'id',
    kept: [
      'status',
      'statusReason',
      'key',
      'secondaryKey',
      'thumbprint',
      'secondaryThumbprint',
      'caSigned',
      'authority',
      'userName',
      'password',
      'gateway',
      'tags',
      'desired',
    ],
    children: { member: 'modules', noun: 'module' },
  },
});
