import { Body, Controller, Delete, Get, HttpCode, Inject, Param, Post, Query, Res } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { DeadLetterQuery, DeadLetters, DeadLetterSelection, type DeadLetter } from '#consumer-groups';
import { eventViewJson } from '#events';
import { wholeNumber } from '#foundation';
import { Requires, sendJsonArray } from '#http-api';
import { Settings } from '#settings';

const IdParam = () => Param('id', { schema: wholeNumber(1) });

@Controller('api/dead-letters')
@Requires('Manage')
export class DeadLettersController {
  constructor(
    private readonly deadLetters: DeadLetters,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  @Get()
  @ApiOperation({ summary: 'Dead letters, oldest first' })
  async list(@Query({ schema: DeadLetterQuery }) query: DeadLetterQuery, @Res() reply: FastifyReply) {
    return sendJsonArray(reply, this.#views(await this.deadLetters.list(query)));
  }

  @Get(':id')
  @ApiOperation({ summary: 'A dead letter' })
  async get(@IdParam() id: number, @Res() reply: FastifyReply) {
    const letter = await this.deadLetters.get(id);
    return reply.type('application/json').send(this.#view(letter));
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

  #view({ record, about }: DeadLetter): string {
    return eventViewJson(record, this.settings.maxJsonDepth, about);
  }

  async *#views(pages: AsyncIterable<DeadLetter[]>) {
    for await (const page of pages) yield page.map((letter) => this.#view(letter));
  }
}
