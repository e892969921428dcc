import { Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { Resources } from './resources.js';
import { Transactions } from './transactions.js';

@Module({ imports: [DiscoveryModule], providers: [Resources, Transactions], exports: [Resources, Transactions] })
export class ResourcesModule {}
