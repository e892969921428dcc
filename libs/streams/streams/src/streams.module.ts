import { Module } from '@nestjs/common';
import { DefinitionCatalog } from '#data/data-sets';
import { Streams } from './streams.js';

@Module({ providers: [Streams, DefinitionCatalog], exports: [Streams, DefinitionCatalog] })
export class StreamsModule {}
