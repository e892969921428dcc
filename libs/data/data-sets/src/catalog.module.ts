import { Module } from '@nestjs/common';
import { DefinitionCatalog } from './catalog.js';
import { RowVersions } from './versions/row-versions.js';

@Module({ providers: [DefinitionCatalog, RowVersions], exports: [DefinitionCatalog, RowVersions] })
export class CatalogModule {}
