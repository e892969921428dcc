import { retry } from '#core/base';

/** Work that is done whenever there is news, one run at a time. Between runs it costs an idle connection nothing. */
export class CoalescedTask {
  #state: 'idle' | 'running' | 'due again' = 'idle';

  constructor(
    private readonly work: () => Promise<void>,
    private readonly gatewayStopped: AbortSignal,
  ) {}

  wake(): void {
    if (this.#state !== 'idle') return void (this.#state = 'due again');
    this.#state = 'running';
    const onEnd = () => {
      const isDue = this.#state === 'due again';
      this.#state = 'idle';
      if (isDue) this.wake();
    };
    retry(this.work, { signal: this.gatewayStopped }).then(onEnd, () => {});
  }
}
