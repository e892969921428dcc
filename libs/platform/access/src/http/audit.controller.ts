import { Controller, Get, Query } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { Audit, AuditQuery } from '../audit.js';
import { Reads } from '#platform/http';

@Controller('api/audit')
@Reads(['Manage'])
export class AuditController {
  constructor(private readonly audit: Audit) {}

  @Get()
  @ApiOperation({ summary: 'Who has changed what, newest first' })
  list(@Query({ schema: AuditQuery }) query: AuditQuery) {
    return this.audit.list(query);
  }
}
