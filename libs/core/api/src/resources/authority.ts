import { z } from 'zod';
import { ResourceName } from '#core/base';
import { resourceKind } from './kind.js';

export const NewAuthority = z.strictObject({ name: ResourceName, certificate: z.string().describe('In PEM.') });
export type NewAuthority = z.output<typeof NewAuthority>;

export const AuthorityChange = NewAuthority.omit({ name: true });
export type AuthorityChange = z.output<typeof AuthorityChange>;

export const AUTHORITY = resourceKind({
  name: 'authority',
  section: 'authorities',
  path: '/api/certificate-authorities',
  schema: NewAuthority,
  change: { method: 'PUT', schema: AuthorityChange },
  texts: ['certificate'],
  isRevocable: true,
});
