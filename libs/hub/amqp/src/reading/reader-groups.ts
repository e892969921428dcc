import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { ResourceName, retry, TidegateError } from '#core/base';
import { Database } from '#platform/postgres';
import { DELETED_GROUPS_CHANNEL, GroupEntity, READER_KIND } from '#streams/groups';
import type { StreamEntity } from '#streams/streams';
import { DEFAULT_GROUP } from '../addresses.js';
import type { Link } from '../wire/link.js';

interface Member {
  readonly link: Link;
  readonly group: string;
  readonly stream: StreamEntity;
}

/** Keeps a link only for as long as its consumer group exists. */
@Injectable()
export class ReaderGroups implements OnApplicationBootstrap {
  readonly #members = new Set<Member>();

  constructor(private readonly database: Database) {}

  onApplicationBootstrap(): void {
    this.database.listen(DELETED_GROUPS_CHANNEL, {
      onNews: (name) => this.#review([...this.#members].filter(({ group }) => group === name)),
      onListening: () => this.#review([...this.#members]),
    });
  }

  /** Throws if there is no such group, and closes the link if it goes later. */
  async join(link: Link, group: string, stream: StreamEntity): Promise<void> {
    if (group === DEFAULT_GROUP) return;
    link.signal.throwIfAborted();
    const member = { link, group, stream };
    // It joins before the check, so that no deletion falls between the two.
    this.#members.add(member);
    link.signal.addEventListener('abort', () => this.#members.delete(member));
    if (!(await this.#hasGroup(member))) throw noGroup(member);
  }

  #review(members: readonly Member[]): void {
    for (const member of members) {
      const review = async () => {
        if (!(await this.#hasGroup(member))) member.link.close(noGroup(member));
      };
      // Only the end of the link fails it.
      retry(review, { signal: member.link.signal }).catch(() => {});
    }
  }

  async #hasGroup({ group: name, stream }: Member): Promise<boolean> {
    if (!ResourceName.safeParse(name).success) return false;
    return this.database.repository(GroupEntity).existsBy({ name, kind: READER_KIND, stream: stream.name });
  }
}

const noGroup = ({ group, stream }: Member) =>
  new TidegateError(
    'group.not_found',
    `"${stream.definition ?? stream.name}" has no consumer group "${group}" for outside readers.`,
    'Use $Default, or create a consumer group.',
  );
