import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { ClientParam, DeviceSessions } from '#devices/registry';
import { Requires, Unaudited } from '#platform/access';
import { DeviceParam } from '#platform/http';
import { CommandQuery, CommandQueue, NewCommand } from './command-queue.js';

@Controller('api/devices/:deviceId')
export class DevicesController {
  constructor(
    private readonly commands: CommandQueue,
    private readonly sessions: DeviceSessions,
  ) {}

  @Post('commands')
  @Unaudited()
  @Requires('ServiceConnect')
  @ApiOperation({ summary: 'Queue a command' })
  send(@DeviceParam() id: string, @Body({ schema: NewCommand }) command: NewCommand) {
    return this.commands.send(id, command);
  }

  @Get('commands')
  @Requires('ServiceConnect')
  @ApiOperation({ summary: 'The latest commands, oldest first, settled ones too' })
  list(@DeviceParam() id: string, @Query({ schema: CommandQuery }) query: CommandQuery) {
    return this.commands.list(id, query);
  }

  @Get(['connection', 'modules/:moduleId/connection'])
  @Requires('RegistryRead', 'ServiceConnect')
  @ApiOperation({ summary: 'Whether it is connected, and why its latest connections ended or were refused' })
  connection(@ClientParam() id: string) {
    return this.sessions.describe(id);
  }
}
