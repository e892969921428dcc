import { Body, Controller, Delete, Get, HttpCode, Post, Put, Query, Res } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { CommandQueue } from '#commands';
import { DeviceId, DeviceRegistry, IdentityInput, operationOf, partsOf, RegistryEntry } from '#devices';
import { parseInput, TidegateError, wholeNumber } from '#foundation';
import { azureErrorCode, ClientParam, IfMatch, Requires } from '#http-api';
import { DeviceParam } from './parameters.js';

const Page = z.object({
  top: wholeNumber(1, 1000).default(1000),
  search: z.string().max(128).optional().describe('Part of the id, in any letter case.'),
});
/** Azure takes 100. */
const Entries = z.array(RegistryEntry).min(1).max(1000);
const CONTINUATION = 'x-ms-continuation';
const IDENTITY = ['devices/:deviceId', 'devices/:deviceId/modules/:moduleId'];

/** The identity registry, as Azure IoT Hub's REST API has it. */
@Controller()
export class IdentitiesController {
  constructor(
    private readonly registry: DeviceRegistry,
    private readonly commands: CommandQueue,
  ) {}

  @Put(IDENTITY)
  @Requires('RegistryWrite')
  @ApiOperation({ summary: 'Create a device or module or, with If-Match, update it' })
  async put(
    @ClientParam() clientId: string,
    @Body({ schema: IdentityInput }) input: IdentityInput,
    @IfMatch() etag: string | undefined,
  ) {
    for (const [member, id] of Object.entries(partsOf(clientId))) {
      const named = input[member as 'deviceId' | 'moduleId'];
      if (named && named !== id)
        throw new TidegateError('device.invalid', `The body has the ${member} "${named}", and the path "${id ?? ''}".`);
    }
    await this.registry.apply({ clientId, verb: etag ? 'update' : 'create', etag, input });
    return this.registry.get(clientId);
  }

  @Get(IDENTITY)
  @Requires('RegistryRead')
  @ApiOperation({ summary: 'A device or module, with its keys' })
  get(@ClientParam() id: string) {
    return this.registry.get(id);
  }

  @Delete(IDENTITY)
  @HttpCode(204)
  @Requires('RegistryWrite')
  @ApiOperation({ summary: 'Delete a module, or a device with its modules and commands' })
  delete(@ClientParam() clientId: string, @IfMatch() etag: string | undefined) {
    return this.registry.apply({ clientId, verb: 'delete', etag });
  }

  @Get('devices/:deviceId/modules')
  @Requires('RegistryRead')
  @ApiOperation({ summary: "A device's modules" })
  modules(@DeviceParam() id: string) {
    return this.registry.modulesOf(id);
  }

  @Get('devices')
  @Requires('RegistryRead')
  @ApiOperation({ summary: `A page of devices. Send its ${CONTINUATION} header back for the next` })
  async list(
    @Query({ schema: Page }) { top, search }: z.output<typeof Page>,
    @Res({ passthrough: true }) reply: FastifyReply,
  ) {
    const after = parseInput(DeviceId.optional(), reply.request.headers[CONTINUATION], CONTINUATION);
    const devices = await this.registry.list(after ?? '', top + 1, 'devices', search);
    if (devices.length > top) reply.header(CONTINUATION, devices[top - 1]!.deviceId);
    return devices.slice(0, top);
  }

  @Post('devices')
  @Requires('RegistryWrite')
  @ApiOperation({ summary: 'Create, update or delete up to 1,000 devices and modules, with their twins' })
  async bulk(@Body({ schema: Entries }) entries: RegistryEntry[], @Res({ passthrough: true }) reply: FastifyReply) {
    const refused = await this.registry.applyAll(entries.map(operationOf));
    const errors = refused.map(({ clientId, error }) => ({
      ...partsOf(clientId),
      errorCode: azureErrorCode(error),
      errorStatus: error.message,
    }));
    reply.code(errors.length === 0 ? 200 : 400);
    return { isSuccessful: errors.length === 0, errors, warnings: [] };
  }

  @Delete('devices/:deviceId/commands')
  @Requires('ServiceConnect')
  @ApiOperation({ summary: "Purge a device's pending commands" })
  async purge(@DeviceParam() deviceId: string) {
    return { deviceId, totalMessagesPurged: await this.commands.purge(deviceId) };
  }

  @Get('statistics/devices')
  @Requires('RegistryRead')
  @ApiOperation({ summary: 'Count the devices' })
  async countDevices() {
    const { total, enabled } = await this.registry.statistics();
    return { totalDeviceCount: total, enabledDeviceCount: enabled, disabledDeviceCount: total - enabled };
  }

  @Get('statistics/service')
  @Requires('RegistryRead', 'ServiceConnect')
  @ApiOperation({ summary: 'Count the connected devices' })
  async countConnected() {
    return { connectedDeviceCount: (await this.registry.statistics()).connected };
  }
}
