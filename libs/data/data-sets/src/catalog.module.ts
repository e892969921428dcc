import { Module } from '@nestjs/common';
import { DefinitionCatalog } from './catalog.js';

@Module({ providers: [DefinitionCatalog], exports: [DefinitionCatalog] })
export class CatalogModule {}
