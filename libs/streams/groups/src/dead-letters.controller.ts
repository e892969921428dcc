import { Body, Controller, Delete, Get, HttpCode, Param, Post, Query, Res } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import type { DeadLetterView } from '#core/api';
import { wholeNumber } from '#core/base';
import { Reads, Requires, sendJsonArray, Sends } from '#platform/http';
import { DeadLetterQuery, DeadLetters, DeadLetterSelection } from './dead-letters.js';

const IdParam = () => Param('id', { schema: wholeNumber(1) });

@Controller('api/dead-letters')
@Requires('Manage')
export class DeadLettersController {
  constructor(private readonly deadLetters: DeadLetters) {}

  @Get()
  @Reads(['Manage'])
  @ApiOperation({ summary: 'Dead letters, oldest first' })
  @Sends<DeadLetterView[]>('application/json')
  async list(@Query({ schema: DeadLetterQuery }) query: DeadLetterQuery, @Res() reply: FastifyReply) {
    return sendJsonArray(reply, await this.deadLetters.list(query));
  }

  @Get(':id')
  @Reads(['Manage'])
  @ApiOperation({ summary: 'A dead letter' })
  @Sends<DeadLetterView>('application/json')
  async get(@IdParam() id: number, @Res() reply: FastifyReply) {
    return reply.type('application/json').send(await this.deadLetters.get(id));
  }

  @Post('replay')
  @HttpCode(202)
  @ApiOperation({ summary: 'Hand all dead letters of a group to it again' })
  async replayAll(@Body({ schema: DeadLetterSelection }) selection: DeadLetterSelection) {
    return { count: await this.deadLetters.replay(selection) };
  }

  @Post(':id/replay')
  @HttpCode(202)
  @ApiOperation({ summary: 'Hand a dead letter to its group again' })
  async replay(@IdParam() id: number) {
    return { count: await this.deadLetters.replay({ id }) };
  }

  @Delete()
  @ApiOperation({ summary: 'Delete all dead letters of a group' })
  async deleteAll(@Query({ schema: DeadLetterSelection }) selection: DeadLetterSelection) {
    return { count: await this.deadLetters.delete(selection) };
  }

  @Delete(':id')
  @ApiOperation({ summary: 'Delete a dead letter' })
  async delete(@IdParam() id: number) {
    return { count: await this.deadLetters.delete({ id }) };
  }
}
