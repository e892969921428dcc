import type { Identity, Twin } from '#core/api';

/** A line of Azure's registry export. The authority and the topic profile are our additions. */
export function toExported(identity: Identity, twin: Twin) {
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
  };
}
export type ExportedIdentity = ReturnType<typeof toExported>;
