import { createHash } from 'node:crypto';
import type { Definition, Feed } from '#core/definitions';
import { DEFINITION_KIND, type ConsumerGroups, type GroupEntity } from '#streams/groups';
import type { NewVersion } from './catalog.js';

/** This is the `spec` of a group that fills a data set. Without `feed`, it reads the definition's own stream. */
export interface FillerSpec {
  readonly definition: string;
  /** This is the stream, as the definition's feed names it. */
  readonly feed?: string;
}

export const specOf = (group: { spec: unknown }): FillerSpec => group.spec as FillerSpec;

/** Gives a form for names that must be ASCII. */
export const slugOf = (name: string): string =>
  name
    .normalize('NFD')
    .toLowerCase()
    .replace(/\p{M}/gu, '')
    .match(/[a-z\d]+/g)
    ?.join('-')
    .slice(0, 32) ?? 'events';

/** Fits in a group's name, and differs for each stream. */
const shortName = (stream: string) =>
  /^[\w-]{1,40}$/.test(stream)
    ? stream
    : `${slugOf(stream)}-${createHash('sha256').update(stream).digest('hex').slice(0, 7)}`;

/** The definition's own group comes first. */
export const groupsOf = (all: readonly GroupEntity[], definition: string): GroupEntity[] =>
  all.filter((group) => specOf(group).definition === definition).sort((a, b) => a.id - b.id);

/** Gives those of a definition's groups whose feed `wanted` lacks. */
export const droppedFeeds = (groups: readonly GroupEntity[], wanted: Definition): GroupEntity[] =>
  groups.slice(1).filter((group) => !wanted.feeds?.some(({ stream }) => stream === specOf(group).feed));

export function createGroup(
  groups: ConsumerGroups,
  { id, stream, definition: { name } }: NewVersion,
  feed?: Feed,
): Promise<void> {
  const spec: FillerSpec = { definition: name, feed: feed?.stream };
  return groups.create({
    name: `dataset-${id}-${feed ? `from-${shortName(feed.stream)}` : slugOf(name)}`,
    kind: DEFINITION_KIND,
    consumer: feed ? `${name}/${feed.stream}` : name,
    stream: feed?.stream ?? stream,
    spec,
    start: feed?.start ?? 'earliest',
    commandsFromHistory: false,
  });
}
