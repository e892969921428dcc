import { Inject, Injectable } from '@nestjs/common';
import { CommandQueue } from '#devices/commands';
import { Settings } from '#platform/settings';
import type { Permit } from '../access/stream-access.js';
import { KeyedQueue } from '../keyed-queue.js';
import type { ReceivingLink } from '../wire/receiving-link.js';
import { decodeMessage } from '../wire/messages.js';
import { toCommand } from './command-message.js';

/** This leaves room for the properties, beside a body of the largest size. */
const ENVELOPE_BYTES = 32 * 1024;

/** Queues what IoT Hub's service SDKs send to devices. */
@Injectable()
export class CommandSenders {
  constructor(
    private readonly queue: CommandQueue,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  serve(receiver: ReceivingLink, permit: Permit): void {
    permit('ServiceConnect');
    const perDevice = new KeyedQueue();
    receiver.open({
      maxBytes: this.settings.maxCommandBytes + ENVELOPE_BYTES,
      take: async (bytes, format) => {
        const command = toCommand(decodeMessage(bytes, format), Date.now());
        // The last command stands, so those for one device must be stored as they were sent.
        await perDevice.run(command.deviceId, () => this.queue.submit(command));
      },
    });
  }
}
