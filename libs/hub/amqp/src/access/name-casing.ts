import { Injectable } from '@nestjs/common';
import { Database } from '#platform/postgres';
import { GroupEntity } from '#streams/groups';
import { Streams } from '#streams/streams';
import type { Path } from '../addresses.js';
import { unauthorized } from './claim.js';

/** Where a path has the name of a stream. Its only other name is that of a consumer group. */
const STREAM_INDEX = 0;

const isAlike = (one: string, other: string) => one.toLowerCase() === other.toLowerCase();

/** .NET's Event Hubs clients sign their resource in lower case, and here the letter case of a name counts. */
@Injectable()
export class NameCasing {
  constructor(
    private readonly streams: Streams,
    private readonly database: Database,
  ) {}

  /** A token's scope, with its names in lower case spelled as in what it is put for. */
  async restore(scope: Path, audience: Path): Promise<Path> {
    const spelled = [...scope];
    for (const [index, signed] of scope.entries()) {
      const wanted = audience[index] ?? signed;
      // .NET encodes other letters first, so they keep their case.
      if (wanted === signed || /[A-Z]/.test(signed) || !isAlike(wanted, signed)) continue;
      if ((await this.#namesAt(index)).some((name) => name !== wanted && isAlike(name, wanted)))
        throw unauthorized(
          `The token is for "${signed}", which could mean "${wanted}" or a name in other letter case.`,
        );
      spelled[index] = wanted;
    }
    return spelled;
  }

  async #namesAt(index: number): Promise<string[]> {
    if (index === STREAM_INDEX) return (await this.streams.list()).map(({ name, definition }) => definition ?? name);
    return (await this.database.repository(GroupEntity).find({ select: { name: true } })).map(({ name }) => name);
  }
}
