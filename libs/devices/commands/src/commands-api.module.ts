import { Module } from '@nestjs/common';
import { CommandQueue } from './command-queue.js';
import { CommandsController } from './commands.controller.js';
import { CommandsModule } from './commands.module.js';
import { sweeps } from '#platform/service';

@Module({ imports: [CommandsModule], controllers: [CommandsController], providers: [sweeps(CommandQueue)] })
export class CommandsApiModule {}
