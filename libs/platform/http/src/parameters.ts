import { Param } from '@nestjs/common';
import { ResourceName, StreamName } from '#core/base';

export const NameParam = () => Param('name', { schema: ResourceName });
/** The name of a stream or of a definition. */
export const StreamParam = () => Param('name', { schema: StreamName });
