import { Body, Controller, Delete, Get, HttpCode, Patch, Post, Query, Res } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { NewStream, StreamChange } from '#core/api';
import type { EventView } from '#core/events';
import { AccessGuard } from '#platform/access/web';
import { Requires, sendEventStream, sendJsonArray, Sends, StreamParam } from '#platform/http';
import { EventQuery } from './event-query.js';
import { StreamEvents } from './stream-events.js';
import { Streams } from './streams.js';

@Controller('api/streams')
export class StreamsController {
  constructor(
    private readonly streams: Streams,
    private readonly events: StreamEvents,
    private readonly guard: AccessGuard,
  ) {}

  @Post()
  @Requires('Manage')
  @ApiOperation({ summary: 'Create a stream' })
  create(@Body({ schema: NewStream }) stream: NewStream) {
    return this.streams.create(stream);
  }

  @Get()
  @Requires('ServiceConnect', 'Manage')
  @ApiOperation({ summary: 'The streams' })
  list() {
    return this.streams.list();
  }

  @Get(':name')
  @Requires('ServiceConnect', 'Manage')
  @ApiOperation({ summary: 'A stream' })
  get(@StreamParam() name: string) {
    return this.streams.get(name);
  }

  @Patch(':name')
  @Requires('Manage')
  @ApiOperation({ summary: 'Change how long a stream keeps events. Older ones are deleted' })
  change(@StreamParam() name: string, @Body({ schema: StreamChange }) change: StreamChange) {
    return this.streams.change(name, change);
  }

  @Delete(':name')
  @HttpCode(204)
  @Requires('Manage')
  @ApiOperation({ summary: 'Delete a stream that no group reads, and its events' })
  delete(@StreamParam() name: string) {
    return this.streams.delete(name);
  }

  @Get(':name/events')
  @Requires('ServiceConnect', 'DataRead')
  @ApiOperation({
    summary: 'What the stream holds now or, with Accept: text/event-stream, a live tail',
    description: "A definition's stream needs DataRead, and any other ServiceConnect.",
  })
  @Sends<EventView[]>('application/json', 'text/event-stream')
  async read(
    @StreamParam() name: string,
    @Query({ schema: EventQuery }) query: EventQuery,
    @Res() reply: FastifyReply,
  ) {
    const stream = await this.streams.get(name);
    this.guard.demand(reply.request, stream.definition ? 'DataRead' : 'ServiceConnect');
    const signal = this.guard.whileAllowed(reply);
    return reply.request.headers.accept?.includes('text/event-stream')
      ? sendEventStream(reply, await this.events.tail(stream, query, signal))
      : sendJsonArray(reply, await this.events.snapshot(stream, query, signal));
  }
}
