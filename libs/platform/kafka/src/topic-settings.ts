import { DAY_MS } from '#core/base';

/** The most that Confluent Cloud and Amazon MSK allow on their smaller plans. */
const MAX_BATCH_BYTES = 8 * 1024 * 1024;
/** This bounds key, headers and body. It leaves room for a full batch before the record, and for the headers that a copy adds. */
export const MAX_RECORD_BYTES = MAX_BATCH_BYTES - 1024 * 1024;
/** This bounds a key that a user's code makes. It fits beside the largest body that the settings allow. */
export const MAX_KEY_BYTES = 1024 * 1024;

export type TopicConfig = Readonly<Record<string, string>>;

/**
 * `wanted` is what a topic should have. `modest` is for a host whose policy refuses that: Confluent Cloud sets a
 * least age for segments, and has its own `compression.type`, which is the one that we ask for.
 */
export function topicConfigs(retentionDays: number | null, replicas: number): Record<'wanted' | 'modest', TopicConfig> {
  const inSync = replicas >= 3 ? 2 : 1;
  const retentionMs = retentionDays === null ? Infinity : Math.ceil(retentionDays * DAY_MS);
  const needed = {
    'message.timestamp.type': 'LogAppendTime',
    'retention.ms': `${retentionDays === null ? -1 : retentionMs}`,
    'max.message.bytes': `${MAX_BATCH_BYTES}`,
    'min.insync.replicas': `${inSync}`,
    // With no second copy, only the disk makes an acknowledgement outlast a power cut.
    ...(inSync === 1 && { 'flush.messages': '1' }),
  };
  // Retention removes whole segments, so an event outstays it by up to this long.
  const segmentMs = Math.min(DAY_MS, Math.max(10_000, Math.ceil(retentionMs / 4)));
  return {
    wanted: { ...needed, 'segment.ms': `${segmentMs}`, 'compression.type': 'producer' },
    modest: { ...needed, 'segment.ms': `${DAY_MS}` },
  };
}
