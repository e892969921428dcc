import { Param } from '@nestjs/common';
import { DeviceId } from '#devices';
import { ResourceName } from '#foundation';

export const NameParam = () => Param('name', { schema: ResourceName });
export const DeviceParam = () => Param('deviceId', { schema: DeviceId });
