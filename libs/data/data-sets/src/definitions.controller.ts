import { Controller, Get } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { DEFINITION } from '#core/api';
import { jsonSchemaOf } from '#core/definitions';
import { ExactAnswer, Reads, StreamParam } from '#platform/http';
import { ResourceController } from '#platform/resources/web';
import { Definitions } from './definitions.js';

@Controller(DEFINITION.path)
export class DefinitionsController extends ResourceController(DEFINITION, Definitions, {
  create: 'Create a definition, with its stream and data set',
  list: 'The definitions',
  get: 'A definition. It can be sent back, here or to another hub',
  update: 'Replace a definition, if its stored events keep their meaning',
  delete: 'Delete a definition with its stream, data set and dead letters',
}) {
  @Get(':name/schema')
  @Reads(DEFINITION.readers)
  @ExactAnswer()
  @ApiOperation({ summary: "The JSON Schema of a definition's events" })
  async schema(@StreamParam() name: string) {
    return jsonSchemaOf(await this.store.get(name));
  }
}
