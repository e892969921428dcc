import { Inject, Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { TidegateError } from '#core/base';
import { Settings } from '#platform/settings';
import { Ingress } from '#streams/streams';

const LARGE_BYTES = 2 * 1024 * 1024;

/** A post that is being checked takes over ten times its size, so large ones take turns. */
@Injectable()
export class LargePosts {
  readonly #oneAtATime = pLimit(1);
  #heldBytes = 0;

  constructor(
    @Inject(Settings) private readonly settings: Settings,
    private readonly ingress: Ingress,
  ) {}

  inTurn<Answer>(bytes: number, accept: () => Promise<Answer>): Promise<Answer> {
    if (bytes <= LARGE_BYTES) return accept();
    if (this.#heldBytes > this.settings.ingestionQueueBytes) {
      const message = 'Other large requests are waiting, and nothing of this one was stored.';
      const refusal = new TidegateError('queue.full', message, 'Send it again shortly.');
      this.ingress.countRefusal(refusal);
      throw refusal;
    }
    this.#heldBytes += bytes;
    return this.#oneAtATime(accept).finally(() => (this.#heldBytes -= bytes));
  }
}
