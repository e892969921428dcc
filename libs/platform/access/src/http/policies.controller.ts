import { Body, Controller, Delete, Get, HttpCode, Post, Put } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { KeyChoice, NewPolicy, PolicyChange } from '#core/api';
import { NameParam, Requires } from '#platform/http';
import { Policies } from '../policies.js';

@Controller('api/policies')
@Requires('Manage')
export class PoliciesController {
  constructor(private readonly policies: Policies) {}

  @Post()
  @ApiOperation({ summary: 'Create a policy, and get its keys' })
  create(@Body({ schema: NewPolicy }) policy: NewPolicy) {
    return this.policies.create(policy);
  }

  @Get()
  @ApiOperation({ summary: 'The policies, without their keys' })
  list() {
    return this.policies.list();
  }

  @Get(':name')
  @ApiOperation({ summary: 'A policy, with its keys' })
  get(@NameParam() name: string) {
    return this.policies.get(name);
  }

  @Put(':name')
  @ApiOperation({ summary: "Set a policy's permissions, and any key that is given" })
  update(@NameParam() name: string, @Body({ schema: PolicyChange }) change: PolicyChange) {
    return this.policies.update(name, change);
  }

  @Post(':name/rotate')
  @HttpCode(200)
  @ApiOperation({ summary: 'Replace one key or both' })
  rotate(@NameParam() name: string, @Body({ schema: KeyChoice }) choice: KeyChoice) {
    return this.policies.rotate(name, choice);
  }

  @Delete(':name')
  @HttpCode(204)
  @ApiOperation({ summary: 'Delete a policy' })
  delete(@NameParam() name: string) {
    return this.policies.delete(name);
  }
}
