import { Param } from '@nestjs/common';
import { ResourceName, StreamName } from '#core/base';
import { DeviceId } from '#devices/registry';

export const NameParam = () => Param('name', { schema: ResourceName });
/** The name of a stream or of a definition. */
export const StreamParam = () => Param('name', { schema: StreamName });
export const DeviceParam = () => Param('deviceId', { schema: DeviceId });
