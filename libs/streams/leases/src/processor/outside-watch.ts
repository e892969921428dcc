/** Notices when a step waits for something outside itself, as a step does that is still running on the event loop's next turn. */
export class OutsideWatch {
  #nextTurn: NodeJS.Immediate | undefined;
  #hubCalls = 0;
  #isStopped = false;

  constructor(private readonly onOutsideCall: () => void) {
    this.#watch();
  }

  /** A call to the hub itself does not count, since it shows nothing about any other service. */
  async except<Result>(hubCall: Promise<Result>): Promise<Result> {
    this.#hubCalls++;
    clearImmediate(this.#nextTurn);
    try {
      return await hubCall;
    } finally {
      if (--this.#hubCalls === 0) this.#watch();
    }
  }

  stop(): void {
    this.#isStopped = true;
    clearImmediate(this.#nextTurn);
  }

  #watch(): void {
    if (!this.#isStopped) this.#nextTurn = setImmediate(this.onOutsideCall);
  }
}
