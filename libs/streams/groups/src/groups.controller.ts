import { Body, Controller, Delete, Get, Header, HttpCode, Param, Post, Req } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Move, NewReaderGroup } from '#core/api';
import { TidegateError } from '#core/base';
import { AccessGuard } from '#platform/access/web';
import { NameParam, Requires, Sends, Unaudited } from '#platform/http';
import { STORE_CALLS, type StoreCall } from '#streams/leases';
import { OutsideStore } from './checkpoints/outside-store.js';
import { ConsumerGroups } from './consumer-groups.js';
import { JOB_KIND } from './group.js';
import { GroupViews } from './group-views.js';

@Controller('api/consumer-groups')
export class GroupsController {
  constructor(
    private readonly groups: ConsumerGroups,
    private readonly views: GroupViews,
    private readonly store: OutsideStore,
    private readonly guard: AccessGuard,
  ) {}

  @Post()
  @Requires('Manage')
  @ApiOperation({ summary: 'Create a group for readers outside the hub' })
  async create(@Body({ schema: NewReaderGroup }) group: NewReaderGroup) {
    await this.groups.createForReaders(group);
    return this.views.get(group.name);
  }

  @Get()
  @Requires('ServiceConnect', 'Manage')
  @ApiOperation({ summary: 'The consumer groups' })
  list() {
    return this.views.list();
  }

  @Get(':name')
  @Requires('ServiceConnect', 'Manage')
  @ApiOperation({ summary: "A group's owners, checkpoints, lag and problems" })
  get(@NameParam() name: string) {
    return this.views.get(name);
  }

  @Post(':name/move')
  @HttpCode(200)
  @Requires('Manage')
  @ApiOperation({ summary: 'Move a group to the start, the end or a time' })
  async move(@NameParam() name: string, @Body({ schema: Move }) move: Move) {
    if ((await this.groups.get(name)).kind === JOB_KIND)
      throw new TidegateError(
        'group.conflict',
        `"${name}" belongs to a job.`,
        'Start the job from that point instead.',
        { member: 'kind', subject: name },
      );
    await this.groups.move(name, move);
    return this.views.get(name);
  }

  @Post(':name/leases/:call')
  @Unaudited()
  @HttpCode(200)
  @Requires('ServiceConnect')
  @Header('content-type', 'application/json; charset=utf-8')
  @ApiOperation({ summary: "The SDK's leases and checkpoints, for a group that was made for readers outside the hub" })
  @Sends('application/json')
  async lease(
    @NameParam() name: string,
    @Param('call', { schema: z.enum(Object.keys(STORE_CALLS)) }) call: StoreCall,
    @Req() request: FastifyRequest,
  ) {
    return JSON.stringify(
      await this.store.call(name, call, request.body, (permission) => this.guard.demand(request, permission)),
    );
  }

  @Delete(':name')
  @HttpCode(204)
  @Requires('Manage')
  @ApiOperation({ summary: 'Delete a group that was made for readers outside the hub' })
  delete(@NameParam() name: string) {
    return this.groups.deleteForReaders(name);
  }
}
