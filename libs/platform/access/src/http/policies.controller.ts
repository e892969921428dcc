import { Body, Controller, HttpCode, Post } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { KeyChoice, POLICY } from '#core/api';
import { NameParam, Reply, Requires } from '#platform/http';
import { ResourceController } from '#platform/resources/web';
import { Policies } from '../policies.js';

@Controller(POLICY.path)
export class PoliciesController extends ResourceController(POLICY, Policies, {
  create: 'Create a policy, and get its keys',
  list: 'The policies, without their keys',
  get: 'A policy, with its keys',
  update: "Set a policy's permissions, and any key that is given",
  delete: 'Delete a policy',
}) {
  @Post(':name/rotate')
  @HttpCode(200)
  @Requires('Manage')
  @ApiOperation({ summary: 'Replace one key or both' })
  async rotate(
    @NameParam() name: string,
    @Body({ schema: KeyChoice }) choice: KeyChoice,
    @Reply() reply: FastifyReply,
  ) {
    await this.store.rotate(name, choice);
    return this.get(name, reply);
  }
}
