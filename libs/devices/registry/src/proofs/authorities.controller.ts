import { Body, Controller, Delete, Get, HttpCode, Post } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { NewAuthority } from '#core/api';
import { NameParam, Requires } from '#platform/http';
import { CertificateAuthorities } from './authorities.js';

@Controller('api/certificate-authorities')
@Requires('Manage')
export class AuthoritiesController {
  constructor(private readonly authorities: CertificateAuthorities) {}

  @Post()
  @ApiOperation({ summary: 'Register a CA whose certificates devices may present' })
  create(@Body({ schema: NewAuthority }) authority: NewAuthority) {
    return this.authorities.create(authority);
  }

  @Get()
  @ApiOperation({ summary: 'The registered CAs' })
  list() {
    return this.authorities.list();
  }

  @Delete(':name')
  @HttpCode(204)
  @ApiOperation({ summary: 'Remove a CA, and end the connections that rest on it' })
  delete(@NameParam() name: string) {
    return this.authorities.delete(name);
  }
}
