import { Param, Res } from '@nestjs/common';
import { ResourceName, StreamName } from '#core/base';

export const NameParam = () => Param('name', { schema: ResourceName });
export const StreamParam = () => Param('name', { schema: StreamName });

/** The route sets headers on the reply, and still returns its answer. */
export const Reply = () => Res({ passthrough: true });
