import { Controller, Delete, Get, HttpCode, Inject, Post } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { CHANNEL, type UndeliveredNotice } from '#core/api';
import { NameParam, Reads, Requires } from '#platform/http';
import { ResourceController } from '#platform/resources/web';
import { ChannelSender } from './channel-sender.js';
import { ChannelStore } from './channel-store.js';
import { Undelivered } from './undelivered.js';

@Controller(CHANNEL.path)
export class ChannelsController extends ResourceController(CHANNEL, ChannelStore, {
  create: 'Create a channel, which tells people or programs of alarms',
  list: 'The channels',
  get: 'A channel, without its secrets',
  update: 'Replace a channel. Secrets that are left out stay, and what waits goes to the new target',
  delete: 'Delete a channel, with the notices that wait for it',
}) {
  @Inject(ChannelSender) private readonly sender!: ChannelSender;
  @Inject(Undelivered) private readonly undelivered!: Undelivered;

  @Post(':name/test')
  @HttpCode(200)
  @Requires('Manage')
  @ApiOperation({ summary: 'Send a test notice now. If the target does not take it, the answer is 502 with the cause' })
  async test(@NameParam() name: string): Promise<{ sent: boolean }> {
    await this.sender.test(name);
    return { sent: true };
  }

  @Get(':name/undelivered')
  @Reads(['Manage'])
  @ApiOperation({ summary: 'The oldest 1,000 notices that were refused for good, or have expired' })
  listUndelivered(@NameParam() name: string): Promise<UndeliveredNotice[]> {
    return this.undelivered.list(name);
  }

  @Post(':name/undelivered/resend')
  @HttpCode(200)
  @Requires('Manage')
  @ApiOperation({ summary: 'Send the undelivered notices again, behind those that wait' })
  resend(@NameParam() name: string): Promise<{ count: number }> {
    return this.undelivered.resend(name);
  }

  @Delete(':name/undelivered')
  @Requires('Manage')
  @ApiOperation({ summary: 'Discard the undelivered notices. Their alarms stay' })
  discard(@NameParam() name: string): Promise<{ count: number }> {
    return this.undelivered.discard(name);
  }
}
