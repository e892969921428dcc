import type { Identity, Twin } from '#core/api';

/** A line of Azure's registry export. The authority and the topic profile are our additions. */
export function toExported(identity: Identity, twin: Twin) {
  const {
    deviceId: id,
    moduleId,
    etag: eTag,
    status,
    statusReason,
    authentication,
    capabilities,
    authority,
    topicProfile,
  } = identity;
  const { etag: twinETag, tags, properties } = twin;
  return {
    id,
    moduleId,
    eTag,
    status,
    statusReason,
    authentication,
    twinETag,
    tags,
    properties,
    capabilities,
    authority: authority ?? undefined,
    topicProfile,
  };
}
export type ExportedIdentity = ReturnType<typeof toExported>;
