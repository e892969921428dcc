import { statfs } from 'node:fs/promises';
import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Disk } from '#core/api';
import { Chores, Logger } from '#platform/service';
import { Settings } from '#platform/settings';

const CHECK_EVERY_MS = 10_000;

/** Announces a filling disk while there is still time, since Kafka and Postgres stop on a full one. */
@Injectable()
export class DiskWatch implements OnApplicationBootstrap {
  /** This is the highest that was announced, while the disk is filling. */
  #announcedPercent: number | undefined;

  constructor(
    @Inject(Settings) private readonly settings: Settings,
    private readonly log: Logger,
    private readonly chores: Chores,
  ) {}

  onApplicationBootstrap(): void {
    const checkNow = this.chores.repeat({
      purpose: 'measure the disk',
      everyMs: CHECK_EVERY_MS,
      round: async () => {
        const disk = await this.read();
        if (disk) this.announce(disk);
      },
    });
    checkNow();
  }

  /** Gives null if the hub was not told where its data is. */
  async read(): Promise<Disk | null> {
    const { diskDir, diskWarningPercent } = this.settings;
    if (!diskDir) return null;
    const { bsize, blocks, bfree, bavail } = await statfs(diskDir);
    const usedBytes = (blocks - bfree) * bsize;
    const freeBytes = bavail * bsize;
    const usedPercent = Math.ceil((100 * usedBytes) / Math.max(1, usedBytes + freeBytes));
    return { usedBytes, freeBytes, usedPercent, isFilling: usedPercent >= diskWarningPercent };
  }

  /** Warns once for each further percent. */
  announce({ usedPercent, freeBytes, isFilling }: Disk): void {
    if (isFilling && usedPercent > (this.#announcedPercent ?? -1)) {
      this.#announcedPercent = usedPercent;
      this.log.warn(
        `The disk is ${usedPercent}% full, with ${(freeBytes / 2 ** 30).toFixed(1)} GB free. Once it is full, events are refused. ` +
          'Free some space, or shorten the retention of a stream or data set.',
      );
    } else if (!isFilling && this.#announcedPercent !== undefined) {
      this.#announcedPercent = undefined;
      this.log.info(`The disk has room again: it is ${usedPercent}% full.`);
    }
  }
}
