import { TidegateError } from '#core/base';
import type { Settings } from '#platform/settings';
import { unauthorized } from './access/claim.js';

const ANONYMOUS_BYTES = 64 * 1024;
const WORK_PER_LINK = 8;

/** What one connection may cost: time and bytes while it has no valid token, and unfinished work at any time. */
export class Quota {
  #anonymous: { bytes: number; deadline: NodeJS.Timeout } | undefined;
  #inWork = 0;

  constructor(
    private readonly settings: Pick<Settings, 'amqpTokenWaitSeconds' | 'maxAmqpLinks'>,
    private readonly onExceeded: (why: TidegateError) => void,
  ) {}

  setAnonymous(isAnonymous: boolean): void {
    if (!isAnonymous) return this.end();
    const seconds = this.settings.amqpTokenWaitSeconds;
    const giveUp = () => this.onExceeded(unauthorized(`No valid token came within ${seconds} s.`));
    this.#anonymous ??= { bytes: 0, deadline: setTimeout(giveUp, seconds * 1000) };
  }

  countRead(bytes: number): void {
    if (!this.#anonymous || (this.#anonymous.bytes += bytes) <= ANONYMOUS_BYTES) return;
    this.onExceeded(unauthorized(`More than ${ANONYMOUS_BYTES} bytes came without a valid token.`));
  }

  /** Credit bounds the work of a link, but not that of links attached and dropped in quick succession. */
  countWork(done: Promise<void>): void {
    const limit = WORK_PER_LINK * this.settings.maxAmqpLinks;
    void done.then(() => this.#inWork--);
    if (++this.#inWork <= limit) return;
    const remedy = 'Wait for their answers, or use another connection.';
    this.onExceeded(new TidegateError('connection.full', `More than ${limit} links and messages are in work.`, remedy));
  }

  end(): void {
    clearTimeout(this.#anonymous?.deadline);
    this.#anonymous = undefined;
  }
}
