import type { Permission } from '../permission.js';
import type { NewAuthority } from '../resources/authority.js';

export interface AuditRecord {
  readonly id: number;
  readonly time: string;
  readonly policy: string;
  readonly address: string;
  readonly method: string;
  readonly path: string;
  /** What the body named. */
  readonly names: readonly string[];
  /** Null if no answer was sent, so the change may or may not have been made. */
  readonly status: number | null;
}

/** The policy under which somebody is signed in. */
export interface Session {
  readonly name: string;
  readonly permissions: readonly Permission[];
}

export interface PolicyView extends Session {
  readonly primaryKey: string;
  readonly secondaryKey: string;
}

export type AuthorityView = NewAuthority & Record<'subject' | 'thumbprint' | 'expiresAt', string>;
