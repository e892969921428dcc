import { Body, Controller, Delete, Get, HttpCode, Post, Put, Query } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { ChangeOptions, DefinitionFilter, DefinitionInput } from '#core/api';
import { jsonSchemaOf } from '#core/definitions';
import { ExactAnswer, ExactBody, Requires, StreamParam } from '#platform/http';
import { Definitions } from './definitions.js';

const Readable = () => Requires('DataRead', 'DataWrite', 'Manage');

@Controller('api/definitions')
export class DefinitionsController {
  constructor(private readonly definitions: Definitions) {}

  @Post()
  @Requires('Manage')
  @ExactBody()
  @ExactAnswer()
  @ApiOperation({ summary: 'Create a definition, with its stream and data set' })
  create(@Body({ schema: DefinitionInput }) definition: DefinitionInput) {
    return this.definitions.create(definition);
  }

  @Get()
  @Readable()
  @ExactAnswer()
  @ApiOperation({ summary: 'The definitions' })
  list(@Query({ schema: DefinitionFilter }) filter: DefinitionFilter) {
    return this.definitions.list(filter);
  }

  @Get(':name')
  @Readable()
  @ExactAnswer()
  @ApiOperation({ summary: 'A definition. It can be sent back, here or to another hub' })
  get(@StreamParam() name: string) {
    return this.definitions.get(name);
  }

  @Get(':name/schema')
  @Readable()
  @ExactAnswer()
  @ApiOperation({ summary: "The JSON Schema of a definition's events" })
  async schema(@StreamParam() name: string) {
    return jsonSchemaOf(await this.definitions.get(name));
  }

  @Put(':name')
  @Requires('Manage')
  @ExactBody()
  @ExactAnswer()
  @ApiOperation({ summary: 'Replace a definition, if its stored events keep their meaning' })
  change(
    @StreamParam() name: string,
    @Body({ schema: DefinitionInput }) definition: DefinitionInput,
    @Query({ schema: ChangeOptions }) options: ChangeOptions,
  ) {
    return this.definitions.change(name, definition, options);
  }

  @Delete(':name')
  @HttpCode(204)
  @Requires('Manage')
  @ApiOperation({ summary: 'Delete a definition with its stream, data set and dead letters' })
  delete(@StreamParam() name: string) {
    return this.definitions.delete(name);
  }
}
