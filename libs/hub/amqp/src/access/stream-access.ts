import { parseInput, StreamName, TidegateError } from '#core/base';
import type { Permission } from '#core/api';
import type { StreamEntity, Streams } from '#streams/streams';

/** Throws unless a token has one of the permissions for what is at hand. Returns the name of its policy. */
export type Permit = (...anyOf: Permission[]) => string;

export const permissionToRead = ({ definition }: StreamEntity): Permission =>
  definition ? 'DataRead' : 'ServiceConnect';

/** Which permission is needed depends on the stream. Whoever could use none does not learn whether it exists. */
export async function findStream(streams: Streams, name: string, permit: Permit): Promise<StreamEntity> {
  permit('ServiceConnect', 'DataRead', 'DataWrite');
  return streams.get(parseInput(StreamName, name, 'EntityPath'));
}

export function partitionOf({ name, definition, partitions }: StreamEntity, id: string): number {
  if (/^\d+$/.test(id) && Number(id) < partitions) return Number(id);
  throw new TidegateError(
    'position.invalid',
    `"${definition ?? name}" has no partition "${id}".`,
    `Choose from 0 to ${partitions - 1}.`,
  );
}
