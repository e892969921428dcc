import { Module } from '@nestjs/common';
import { Policies } from './policies.js';

@Module({ providers: [Policies], exports: [Policies] })
export class AccessModule {}
