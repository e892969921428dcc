import { Controller } from '@nestjs/common';
import { AUTHORITY } from '#core/api';
import { ResourceController } from '#platform/resources/web';
import { CertificateAuthorities } from './authorities.js';

@Controller(AUTHORITY.path)
export class AuthoritiesController extends ResourceController(AUTHORITY, CertificateAuthorities, {
  create: 'Register a CA whose certificates devices may present',
  list: 'The registered CAs',
  get: 'A registered CA',
  update: "Replace a CA's certificate, and end the connections that the new one does not vouch for",
  delete: 'Remove a CA, and end the connections that rest on it',
}) {}
