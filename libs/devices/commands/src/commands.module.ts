import { Module } from '@nestjs/common';
import { CommandDelivery } from './command-delivery.js';
import { CommandFeedback } from './command-feedback.js';
import { CommandQueue } from './command-queue.js';

const PROVIDERS = [CommandQueue, CommandDelivery, CommandFeedback];

@Module({ providers: PROVIDERS, exports: PROVIDERS })
export class CommandsModule {}
