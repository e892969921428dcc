import { Module } from '@nestjs/common';
import { ForwardingController } from './forwarding.controller.js';
import { IdempotentRequests } from './idempotent-requests.js';
import { InferringController } from './inferring.controller.js';
import { sweeps } from '#platform/service';

@Module({
  controllers: [ForwardingController, InferringController],
  providers: [IdempotentRequests, sweeps(IdempotentRequests)],
})
export class IngestionApiModule {}
