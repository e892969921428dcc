import { applyDecorators, createParamDecorator, Param, type ExecutionContext } from '@nestjs/common';
import { ApiExtension } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { clientIdOf, DeviceId } from '#core/api';
import { parseInput } from '#core/base';
import { Public } from '#platform/http';

const Path = z.object({ deviceId: DeviceId, moduleId: DeviceId.optional() });

export const DeviceParam = () => Param('deviceId', { schema: DeviceId });

/** The device or module that the path names. */
export const ClientParam = createParamDecorator((_: unknown, context: ExecutionContext) => {
  const { deviceId, moduleId } = parseInput(Path, context.switchToHttp().getRequest<FastifyRequest>().params, 'path');
  return clientIdOf(deviceId, moduleId);
});

/** The route checks a device's credentials itself, and gets a body of a message's size as it was sent. */
export const DeviceRoute = () =>
  applyDecorators(Public({ isUnparsed: true, isDeviceRoute: true }), ApiExtension('x-permissions', ['DeviceConnect']));
