import { Body, Controller, Delete, Get, Headers, HttpCode, Post, Put, Query, Res } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { CommandQueue } from '#commands';
import { BulkOperations, DeviceId, DeviceRegistry, IdentityInput } from '#devices';
import { parseInput, TidegateError } from '#foundation';
import { azureErrorCode, Requires } from '#http-api';
import { DeviceParam } from './parameters.js';

const Page = z.object({ top: z.coerce.number().int().min(1).max(1000).default(1000) });
const CONTINUATION = 'x-ms-continuation';

const unquoted = (etag: string) => etag.replace(/^(W\/)?"|"$/g, '');

/** The identity registry, as Azure IoT Hub's REST API has it. */
@Controller()
export class IdentitiesController {
  constructor(
    private readonly registry: DeviceRegistry,
    private readonly commands: CommandQueue,
  ) {}

  @Put('devices/:deviceId')
  @Requires('RegistryWrite')
  @ApiOperation({ summary: 'Create a device or, with If-Match, update it' })
  put(
    @DeviceParam() id: string,
    @Body({ schema: IdentityInput }) input: IdentityInput,
    @Headers() headers: Record<string, string>,
  ) {
    if (input.deviceId && input.deviceId !== id) {
      throw new TidegateError('device.invalid', `The body names the device "${input.deviceId}", and the path "${id}".`);
    }
    const etag = headers['if-match'];
    return etag ? this.registry.update(id, input, unquoted(etag)) : this.registry.create(id, input);
  }

  @Get('devices/:deviceId')
  @Requires('RegistryRead')
  @ApiOperation({ summary: 'A device, with its keys' })
  get(@DeviceParam() id: string) {
    return this.registry.get(id);
  }

  @Delete('devices/:deviceId')
  @HttpCode(204)
  @Requires('RegistryWrite')
  @ApiOperation({ summary: 'Delete a device and its commands' })
  delete(@DeviceParam() id: string, @Headers() headers: Record<string, string>) {
    return this.registry.delete(id, unquoted(headers['if-match'] ?? '*'));
  }

  @Get('devices')
  @Requires('RegistryRead')
  @ApiOperation({ summary: `A page of devices. Send its ${CONTINUATION} header back for the next` })
  async list(@Query({ schema: Page }) { top }: z.output<typeof Page>, @Res({ passthrough: true }) reply: FastifyReply) {
    const after = parseInput(DeviceId.optional(), reply.request.headers[CONTINUATION], CONTINUATION);
    const devices = await this.registry.list(after ?? '', top + 1);
    if (devices.length > top) reply.header(CONTINUATION, devices[top - 1]!.deviceId);
    return devices.slice(0, top);
  }

  @Post('devices')
  @Requires('RegistryWrite')
  @ApiOperation({ summary: 'Create, update or delete up to 100 devices' })
  async bulk(
    @Body({ schema: BulkOperations }) operations: BulkOperations,
    @Res({ passthrough: true }) reply: FastifyReply,
  ) {
    const refused = await this.registry.bulk(operations);
    const errors = refused.map(({ deviceId, error }) => ({
      deviceId,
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
