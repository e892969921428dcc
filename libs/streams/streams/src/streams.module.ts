import { Module } from '@nestjs/common';
import { DefinitionCatalog } from './catalog.js';
import { Streams } from './streams.js';

@Module({ providers: [Streams, DefinitionCatalog], exports: [Streams, DefinitionCatalog] })
export class StreamsModule {}
