import { Module } from '@nestjs/common';
import { ForwardingController } from './forwarding.controller.js';
import { TlsModule } from '#platform/service';
import { UnimplementedController } from './unimplemented.controller.js';

@Module({ imports: [TlsModule], controllers: [ForwardingController, UnimplementedController] })
export class DeviceHttpsApiModule {}
