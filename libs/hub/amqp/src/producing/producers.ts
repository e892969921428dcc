import { Inject, Injectable } from '@nestjs/common';
import { TidegateError } from '#core/base';
import { isBuiltIn, onlyWriterOf } from '#core/events';
import { Drain } from '#platform/service';
import { Settings } from '#platform/settings';
import { Ingress, Streams, type IngressRequest, type Target } from '#streams/streams';
import { findStream, partitionOf, type Permit } from '../access/stream-access.js';
import type { AddressOf } from '../addresses.js';
import { STOPPING } from '../wire/faults.js';
import type { ReceivingLink } from '../wire/receiving-link.js';
import { toMessages } from './produced-messages.js';

/** A link may outlive its stream, or see it made anew with other partitions. */
const LOOK_UP_EVERY_MS = 1000;

/** Takes the events of Event Hubs producers into plain streams. */
@Injectable()
export class Producers {
  constructor(
    private readonly streams: Streams,
    private readonly ingress: Ingress,
    @Inject(Settings) private readonly settings: Settings,
    private readonly drain: Drain,
  ) {}

  async serve(receiver: ReceivingLink, address: AddressOf<'producer'>, permit: Permit): Promise<void> {
    const lookUp = () => this.#lookUp(address, permit);
    let target = lookUp();
    let lookedUpAtMs = performance.now();
    await target;

    const store = async (bytes: Buffer, format: number, request: IngressRequest) => {
      if (this.drain.signal.aborted) throw STOPPING;
      const policy = permit('DataWrite');
      if (performance.now() - lookedUpAtMs > LOOK_UP_EVERY_MS) {
        lookedUpAtMs = performance.now();
        // It waits behind the last look-up, so that no message overtakes one that is waiting for that.
        target = target.then(lookUp, lookUp);
      }
      const stream = await target;
      const messages = toMessages(bytes, format);
      request.holds(messages.length);
      return request.send({ policy }, stream, messages);
    };
    receiver.open({
      maxBytes: this.settings.maxMessageBytes,
      take: (bytes, format) => {
        const release = this.drain.hold();
        // A turn later the outcome has been written.
        return this.ingress.take((request) => store(bytes, format, request)).finally(() => setImmediate(release));
      },
    });
  }

  async #lookUp(address: AddressOf<'producer'>, permit: Permit): Promise<Target> {
    const stream = await findStream(this.streams, address.stream, () => permit('DataWrite'));
    if (isBuiltIn(stream.name)) {
      throw new TidegateError('stream.conflict', `${onlyWriterOf(stream.name)}.`, 'Create a stream to send to.');
    }
    if (stream.definition) {
      throw new TidegateError(
        'stream.conflict',
        `"${stream.definition}" is a definition, whose events must be checked against it.`,
        'Post them over HTTP, or send to a plain stream.',
      );
    }
    return {
      ...stream,
      partition: address.partition === undefined ? undefined : partitionOf(stream, address.partition),
    };
  }
}
