import { Inject, Injectable } from '@nestjs/common';
import { Memory, TemporaryDisk } from '#languages/stream-sql';
import { Settings } from '#platform/settings';

/** This is the one budget for the state of all queries that a service runs. */
@Injectable()
export class JobMemory extends Memory {
  constructor(@Inject(Settings) { jobMemoryMb }: Settings) {
    super(jobMemoryMb * 2 ** 20, new TemporaryDisk());
  }
}
