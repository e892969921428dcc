import { Controller } from '@nestjs/common';
import { CHANNEL } from '#core/api';
import { ResourceController } from '#platform/resources/web';
import { ChannelStore } from './channel-store.js';

@Controller(CHANNEL.path)
export class ChannelsController extends ResourceController(CHANNEL, ChannelStore, {
  create: 'Create a channel, which tells people or programs of alarms',
  list: 'The channels',
  get: 'A channel, without its secrets',
  update: 'Replace a channel. Secrets that are left out stay, and what waits goes to the new target',
  delete: 'Delete a channel, with the notices that wait for it',
}) {}
