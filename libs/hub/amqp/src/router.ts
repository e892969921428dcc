import { Injectable } from '@nestjs/common';
import { TidegateError } from '#core/base';
import type { Permit } from './access/stream-access.js';
import type { Address } from './addresses.js';
import { CommandSenders } from './commands/command-senders.js';
import { FeedbackReceivers } from './commands/feedback-receivers.js';
import { Producers } from './producing/producers.js';
import { PartitionReaders } from './reading/partition-readers.js';
import { ReceivingLink } from './wire/receiving-link.js';
import type { SendingLink } from './wire/sending-link.js';

/** Gives a link to whatever serves its address in its direction. */
@Injectable()
export class Router {
  constructor(
    private readonly readers: PartitionReaders,
    private readonly producers: Producers,
    private readonly commands: CommandSenders,
    private readonly feedback: FeedbackReceivers,
  ) {}

  /** What it throws, at once or later, ends the link. */
  async serve(link: ReceivingLink | SendingLink, address: Address | undefined, permit: Permit): Promise<void> {
    if (link instanceof ReceivingLink) {
      if (address?.kind === 'producer') return this.producers.serve(link, address, permit);
      if (address?.kind === 'commands') return this.commands.serve(link, permit);
      throw unknown('Send to STREAM, STREAM/Partitions/N or /messages/devicebound.');
    }
    if (address?.kind === 'reader') return this.readers.serve(link, address, permit);
    if (address?.kind === 'feedback') return this.feedback.serve(link, permit);
    throw unknown('Receive from STREAM/ConsumerGroups/GROUP/Partitions/N or /messages/serviceBound/feedback.');
  }
}

const unknown = (remedy: string) => new TidegateError('address.not_found', 'The hub has no such address.', remedy);
