import { Body, Controller, HttpCode, Post } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { GROUP, Move } from '#core/api';
import { TidegateError } from '#core/base';
import { NameParam, Reply, Requires } from '#platform/http';
import { ResourceController } from '#platform/resources/web';
import { ConsumerGroups } from './consumer-groups.js';
import { ALARMS_KIND, JOB_KIND } from './group.js';
import { ReaderGroups } from './reader-groups.js';

@Controller(GROUP.path)
export class GroupsController extends ResourceController(GROUP, ReaderGroups, {
  create: 'Create a group for readers outside the hub',
  list: 'The consumer groups',
  get: "A group's owners, checkpoints, lag and problems",
  delete: 'Delete a group that was made for readers outside the hub',
}) {
  constructor(private readonly groups: ConsumerGroups) {
    super();
  }

  @Post(':name/move')
  @HttpCode(200)
  @Requires('Manage')
  @ApiOperation({ summary: 'Move a group to the start, the end or a time' })
  async move(@NameParam() name: string, @Body({ schema: Move }) move: Move, @Reply() reply: FastifyReply) {
    const { kind } = await this.groups.get(name);
    if (kind === ALARMS_KIND)
      throw new TidegateError('group.conflict', `"${name}" belongs to alarm rules.`, 'Try a rule on the past instead.');
    if (kind === JOB_KIND)
      throw new TidegateError(
        'group.conflict',
        `"${name}" belongs to a job.`,
        'Start the job from that point instead.',
        { member: 'kind', subject: name },
      );
    await this.groups.move(name, move);
    return this.get(name, reply);
  }
}
