import type { Identity, Twin } from '#core/api';

/** A line of Azure's registry export. The members from `authority` on are our additions. */
export function toExported(identity: Identity, twin: Twin, passwordHash: string | null) {
  const { moduleId, status, statusReason, authentication, capabilities, topicProfile } = identity;
  return {
    id: identity.deviceId,
    moduleId,
    eTag: identity.etag,
    status,
    statusReason,
    authentication,
    twinETag: twin.etag,
    tags: twin.tags,
    properties: twin.properties,
    capabilities,
    authority: identity.authority ?? undefined,
    topicProfile,
    userName: identity.userName,
    password: passwordHash ?? undefined,
    gateway: identity.gateway,
  };
}
export type ExportedIdentity = ReturnType<typeof toExported>;
