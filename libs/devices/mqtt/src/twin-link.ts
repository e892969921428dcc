import { errorText, parseInput, TidegateError } from '#core/base';
import { Members } from '#core/device-model';
import { parseJson } from '#core/scanner';
import type { OpenedSession, Twins } from '#devices/registry';
import { CoalescedTask } from './coalesced-task.js';
import type { PacketSocket } from './packet-socket.js';

const PATCHES_A_READ = 16;
/** This only bounds the parser. A twin's own limit is lower, and is named in the answer. */
const MAX_JSON_DEPTH = 64;

/** One connection's use of its twin. */
export class TwinLink {
  isSubscribed = false;
  readonly desired: CoalescedTask;
  #desiredVersion: number;

  constructor(
    private readonly session: OpenedSession,
    private readonly socket: PacketSocket,
    private readonly twins: Twins,
    gatewayStopped: AbortSignal,
  ) {
    this.#desiredVersion = session.desiredVersion;
    this.desired = new CoalescedTask(() => this.#sendPatches(), gatewayStopped);
  }

  get(requestId: string): Promise<void> {
    return this.#answer(requestId, async () => [
      `200/?$rid=${requestId}`,
      JSON.stringify(await this.twins.ofDevice(this.session.clientId)),
    ]);
  }

  report(requestId: string, body: Buffer): Promise<void> {
    return this.#answer(requestId, async () => {
      const patch = parseInput(Members, parseJson(body, MAX_JSON_DEPTH), 'patch');
      return [`204/?$rid=${requestId}&$version=${await this.twins.report(this.session.clientId, patch)}`, ''];
    });
  }

  /** Answers even a device that is not subscribed, since Azure's Node SDK forgets to subscribe again, and knows a failure only by its body. */
  async #answer(requestId: string, work: () => Promise<[topic: string, body: string]>): Promise<void> {
    const [topic, body] = await work().catch((error) => {
      const [status, errorCode, message] =
        error instanceof TidegateError
          ? [400, 400_004, errorText(error)]
          : [503, 503_001, 'The twin is not available. Try again.'];
      return [`${status}/?$rid=${requestId}`, JSON.stringify({ errorCode, message })] as const;
    });
    this.socket.publish(`$iothub/twin/res/${topic}`, body);
  }

  async #sendPatches(): Promise<void> {
    await this.socket.drained();
    if (!this.socket.isOpen) return;
    const patches = await this.twins.patchesAfter(this.session.clientId, this.#desiredVersion, PATCHES_A_READ);
    for (const { version, patch } of patches) {
      this.#desiredVersion = version;
      if (this.isSubscribed) this.socket.publish(`$iothub/twin/PATCH/properties/desired/?$version=${version}`, patch);
    }
    if (patches.length === PATCHES_A_READ) this.desired.wake();
  }
}
