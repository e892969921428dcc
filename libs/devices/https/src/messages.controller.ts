import { Controller, Delete, Get, HttpCode, Inject, Param, Post, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { CommandDelivery } from '#devices/commands';
import { ClientParam, DeviceRoute } from '#devices/registry/web';
import { postOf } from '#platform/http';
import { Settings } from '#platform/settings';
import { HttpDevices } from './http-devices.js';
import { commandHeaders, commandPaths, EVENT_PATHS } from './http-messages.js';

/** IoT Hub's HTTPS routes for devices. `management-api` forwards them. */
@Controller('devices/:deviceId')
export class MessagesController {
  constructor(
    private readonly devices: HttpDevices,
    private readonly commands: CommandDelivery,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  @Post(EVENT_PATHS)
  @HttpCode(204)
  @DeviceRoute()
  async send(@ClientParam() id: string, @Req() request: FastifyRequest) {
    const sender = await this.devices.authenticate(id, request.raw);
    await this.devices.send(sender, request.raw, (await postOf(request, this.settings)).body);
  }

  @Get(commandPaths())
  @DeviceRoute()
  async receive(@ClientParam() id: string, @Res() reply: FastifyReply) {
    await this.devices.authenticate(id, reply.request.raw);
    const delivery = await this.commands.poll(id);
    if (!delivery) return reply.code(204).send();
    // Fastify would put the names of properties in lower case.
    for (const [name, value] of commandHeaders(id, delivery)) reply.raw.setHeader(name, value);
    return reply.type('application/octet-stream').send(delivery.body);
  }

  @Delete(commandPaths('/:lock'))
  @HttpCode(204)
  @DeviceRoute()
  async settle(
    @ClientParam() id: string,
    @Param('lock') lock: string,
    @Query() query: object,
    @Req() { raw }: FastifyRequest,
  ) {
    await this.devices.authenticate(id, raw);
    await this.commands.unlock(id, lock, 'reject' in query ? 'rejected' : 'completed');
  }

  @Post(commandPaths('/:lock/abandon'))
  @HttpCode(204)
  @DeviceRoute()
  async abandon(@ClientParam() id: string, @Param('lock') lock: string, @Req() { raw }: FastifyRequest) {
    await this.devices.authenticate(id, raw);
    await this.commands.unlock(id, lock, 'queued');
  }
}
